import type { ParseError } from "jsonc-parser";
import { parse as parseToml, TomlError } from "smol-toml";
import { parseAllDocuments, type YAMLError } from "yaml";
import { unlessThrown } from "../../core/errors.js";
import { lineAt } from "../texts.js";
import type { Linter } from "./linters.js";

/** JSON files whose readers accept comments and trailing commas. */
const relaxedJson = [
  /\.jsonc$/,
  /(^|\/)\.(vscode|devcontainer|zed|config)\//,
  /(^|\/)([tj]sconfig|appsettings|\.[\w-]+rc)[^/]*$/,
  /(^|[/.])(tsconfig|devcontainer|deno|turbo|nx|rush|tslint|typedoc|cspell|biome|renovate|wrangler|angular)\.json$/,
  /(^|\/)(api-extractor|launchSettings|language-configuration|pyrightconfig|global|babel\.config|\.markdownlint)\.json$/,
  /(^|\/)(themes?|snippets|tsconfigs?|typescript-config|\.(cursor|idea|trunk))\/|theme\.json$|\.tmLanguage\.json$/,
  /(^|\/)\.?(keybindings|keymap|launch|tasks|argv|dprint|tsdoc|project|jsr|opencode|devcontainer-feature|oxlintrc)\.json$/,
  /(^|\/)(Code|VSCodium|Cursor|vscode|zed|User)\/[^/]+$/,
];
const strictJson = /(^|\/)(package|composer)\.json$/;
const saysRelaxed =
  /"\$schema"\s*:\s*"(vscode:|[^"]*\/[tj]sconfig)|"(tokenColors|compilerOptions|(editor|workbench)\.\w+)"\s*:|^\/\/.*\bjsonc\b/;

/** JSON Lines often goes by `.json`. */
function isRecordPerLine(text: string): boolean {
  const lines = text.trim().split("\n");
  return lines.every((line) => typeof unlessThrown((): unknown => JSON.parse(line)) === "object");
}

/** The YAML specification forbids these, but libyaml, on which most readers are built, lets them pass. */
function isTolerated({ message, pos }: YAMLError, text: string): boolean {
  const closer = /must be sufficiently indented and end with a (.)/.exec(message)?.[1];
  return closer ? text.includes(closer, pos[0]) : message.startsWith("Comments must be separated");
}

/** A project generator fills in such a path, and the file with it. */
export const isTemplatePath = (path: string): boolean => /\{\{.*\}\}|\{%.*%\}/.test(path);

/** Helm, Jinja, ERB and the like fill such a file in before anything parses it. `${{` is GitHub's, and plain YAML. */
export function isTemplateText(text: string): boolean {
  const unquoted = text.replace(/"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?/g, "");
  return /(?<!\$)\{\{[-~ ]*[\w.$/#]|\{%|<%/.test(unquoted);
}

export const json: Linter = async (sources) => {
  const { parse, printParseErrorCode } = await import("jsonc-parser");
  return sources.map(({ path, text }) => {
    const isStrict = strictJson.test(path);
    const relaxed = !isStrict && (relaxedJson.some((pattern) => pattern.test(path)) || saysRelaxed.test(text));
    const errors: ParseError[] = [];
    parse(text, errors, { disallowComments: !relaxed, allowTrailingComma: relaxed, allowEmptyContent: relaxed });
    const [first] = errors;
    if (!first || isTemplateText(text) || (!isStrict && isRecordPerLine(text))) return [];
    const message = printParseErrorCode(first.error).replace(/(?<=[a-z])[A-Z]/g, " $&");
    return [{ line: lineAt(text, first.offset), message: message.toLowerCase() }];
  });
};

export const yaml: Linter = (sources) =>
  sources.map(({ text }) => {
    // The failsafe schema checks syntax alone, whatever the tags mean to the file's reader.
    const documents = parseAllDocuments(text, { schema: "failsafe", prettyErrors: false, uniqueKeys: false });
    const first = documents.flatMap(({ errors }) => errors).find((error) => !isTolerated(error, text));
    if (!first || isTemplateText(text)) return [];
    const line = lineAt(text, first.pos[0]);
    // A template's own quotes can end a string early: "{{ include "name" . }}".
    return /(?<!\$)\{\{/.test(text.split("\n")[line - 1] ?? "") ? [] : [{ line, message: first.message }];
  });

export const toml: Linter = (sources) =>
  sources.map(({ text }) => {
    try {
      parseToml(text, { integersAsBigInt: "asNeeded" });
      return [];
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      // The rest of the message is an excerpt, cut where redaction could not follow.
      const message = error.message.replace(/^Invalid TOML document: |\n.*/gs, "");
      return isTemplateText(text) ? [] : [{ line: error.line, message }];
    }
  });

import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import { isTemplate, lineAt, type Linter, type Problem, type Source } from "./linter.js";

/** Files whose readers accept comments and trailing commas. */
const relaxed = [
  /\.jsonc$/,
  /(^|\/)\.(vscode|devcontainer|zed|config)\//,
  /(^|\/)([tj]sconfig|appsettings|\.[\w-]+rc)[^/]*$/,
  /(^|[/.])(tsconfig|devcontainer|deno|turbo|nx|rush|tslint|typedoc|cspell|biome|renovate|wrangler|angular)\.json$/,
  /(^|\/)(api-extractor|launchSettings|language-configuration|pyrightconfig|global|babel\.config|\.markdownlint)\.json$/,
];

export const json: Linter = (sources) => sources.map(check);

function check({ path, text }: Source): Problem[] {
  const lenient = relaxed.some((pattern) => pattern.test(path));
  const errors: ParseError[] = [];
  parse(text, errors, { disallowComments: !lenient, allowTrailingComma: lenient, allowEmptyContent: lenient });
  const [first] = errors;
  if (!first || isTemplate(text.replace(/"(?:[^"\\\n]|\\.)*"?/g, ""))) return [];
  const message = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  return [{ line: lineAt(text, first.offset), message: message.toLowerCase() }];
}

import { closest } from "fastest-levenshtein";
import { parseDocument } from "yaml";
import { z } from "zod";
import { ConvergeError, messageOf } from "../core/errors.js";
import { limits } from "../core/limits.js";
import { configPath } from "../core/policy.js";
import { Config, defaultConfig } from "./schema.js";

/** No file, an empty file and an empty section all mean the defaults. */
export function parseConfig(text: string | undefined): Config {
  if (!text?.trim()) return defaultConfig;
  const result = Config.safeParse(readYaml(text) ?? {});
  if (result.success) return result.data;
  throw invalid(result.error.issues.slice(0, 5).map(explain).join(" "));
}

/** What is wrong with a config, if anything. */
export function configProblem(text: string | undefined): string | undefined {
  try {
    parseConfig(text);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

const invalid = (cause: string) => new ConvergeError(`${configPath} is not valid: ${cause}`);

function readYaml(text: string): unknown {
  if (text.length > limits.configBytes) throw invalid(`it is over ${limits.configBytes} bytes. Shorten it.`);
  if (text.includes("\0")) throw invalid("it is not UTF-8 text. Save it as UTF-8.");
  const document = parseDocument(text, { merge: true });
  const [error] = document.errors;
  if (error) throw invalid(`${error.message.split("\n")[0]?.replace(/:$/, "")}. Correct the YAML.`);
  try {
    return document.toJS({ reviver: (_key, value) => value ?? undefined });
  } catch (error) {
    throw invalid(`${messageOf(error)}. Put quotes around a glob that starts with "*".`);
  }
}

function explain(issue: z.core.$ZodIssue): string {
  const name = (...keys: string[]) => `\`${z.core.toDotPath([...issue.path, ...keys])}\``;
  const schema = schemaAt(issue.path);
  if (issue.code === "unrecognized_keys") {
    const known = Object.keys(schema.properties ?? {});
    return issue.keys.map((key) => `Unknown key ${name(key)}. Did you mean ${name(closest(key, known))}?`).join(" ");
  }
  if (issue.path.length === 0) return "it must be a list of `key: value` lines.";
  const cause = issue.code === "invalid_union" ? "not an allowed value" : issue.message.replace(/^Invalid \w+: /, "");
  return `${name()}: ${cause}. ${schema.description ?? ""}`.trim();
}

export const configJsonSchema = (): z.core.JSONSchema.JSONSchema =>
  z.toJSONSchema(Config, { io: "input", target: "draft-7" });

function schemaAt(path: PropertyKey[]): z.core.JSONSchema.JSONSchema {
  return path.reduce((schema, key) => {
    const child = typeof key === "number" ? schema.items : schema.properties?.[String(key)];
    return typeof child === "object" && !Array.isArray(child) ? child : {};
  }, configJsonSchema());
}

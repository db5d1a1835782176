import { parse, TomlError } from "smol-toml";
import { isTemplate, type Linter, type Problem, type Source } from "./linter.js";

export const toml: Linter = (sources) => sources.map(check);

function check({ text }: Source): Problem[] {
  try {
    parse(text, { integersAsBigInt: "asNeeded" });
    return [];
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    if (isTemplate(text.replace(/"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?/g, ""))) return [];
    // The rest of the message is an excerpt, cut where redaction could not follow.
    return [{ line: error.line, message: error.message.replace(/^Invalid TOML document: |\n.*/gs, "") }];
  }
}

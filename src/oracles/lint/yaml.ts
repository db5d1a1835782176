import { parseAllDocuments } from "yaml";
import { isTemplate, lineAt, type Linter, type Problem, type Source } from "./linter.js";

/** The specification forbids these, but libyaml, on which most readers are built, lets them pass. */
const tolerated = /Flow (map|sequence) in block collection must be sufficiently indented|Comments must be separated/;

export const yaml: Linter = (sources) => sources.map(check);

function check({ text }: Source): Problem[] {
  // The failsafe schema checks syntax alone, whatever the tags mean to the file's reader.
  const documents = parseAllDocuments(text, { schema: "failsafe", prettyErrors: false, uniqueKeys: false });
  const first = documents.flatMap(({ errors }) => errors).find(({ message }) => !tolerated.test(message));
  if (!first || isTemplate(text)) return [];
  return [{ line: lineAt(text, first.pos[0]), message: first.message }];
}

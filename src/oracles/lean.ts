import { addedLines, type Change, type Reader } from "../core/change.js";
import type { Draft } from "./oracle.js";
import { withoutProse } from "./languages.js";
import { headTexts } from "./texts.js";

export const isLean = (path: string): boolean => path.endsWith(".lean");

/** `lean` prints the place before "warning:", and `lake` after it. Both exit with 0. */
export const sorryWarning = /\.lean:(\d+):\d+: (?:warning\S* )?declaration uses .sorry/;

/** The first word of a line that begins a command, and so ends the declaration above. */
const startsCommand =
  /^\s*(@\[|#[a-z]|(theorem|lemma|def|abbrev|instance|example|structure|class|inductive|axiom|opaque|private|protected|public|noncomputable|partial|namespace|section|end|variable)\b)/;

function warningPlace(warning: string): { printed: string; line: number } {
  const { index, 1: line } = sorryWarning.exec(warning) ?? { index: 0, 1: "" };
  const printed = `${warning.slice(0, index)}.lean`.replace(/^.*warning: /, "").replace(/(?<=^|\/)\.\//g, "");
  return { printed, line: Number(line) };
}

export type CheckedChange = { change: Change; reader: Reader };

/**
 * The declarations that the change edits, and that Lean says use `sorry` although the word is not there, as when
 * `apply?` finds no proof. A `sorry` that is written out is an old one, or a leftover that has its own finding.
 */
export async function hiddenSorries(warnings: string[], { change, reader }: CheckedChange): Promise<Draft[]> {
  const places = warnings.map(warningPlace);
  // The build may run in a folder below the top.
  const linesIn = (path: string) =>
    places.flatMap(({ printed, line }) => (`/${path}`.endsWith(`/${printed}`) ? line : []));
  const files = change.files.filter(({ path, status }) => status !== "removed" && linesIn(path).length > 0);
  const paths = files.map(({ path }) => path);
  const texts = await headTexts(paths, files, reader);

  return files.flatMap((file) => {
    const code = withoutProse(file.path, texts.get(file.path) ?? "").split("\n");
    const added = new Set(addedLines(file).map(({ line }) => line));
    return [...new Set(linesIn(file.path))].flatMap((line) => {
      const end = code.findIndex((text, index) => index >= line && startsCommand.test(text));
      const body = code.slice(line - 1, end < 0 ? undefined : end);
      const isEdited = body.some((text, index) => text.trim() && added.has(line + index));
      const isKnown = body.some((text, index) =>
        (added.has(line + index) ? /\bsorry\b/ : /\b(sorry|admit|stop)\b/).test(text),
      );
      if (!isEdited || isKnown) return [];
      return {
        subject: `sorry ${body[0]}`,
        rule: "sorry",
        path: file.path,
        line,
        blocking: true,
        title: "Lean says that this declaration uses `sorry`",
        detail: "A tactic such as `admit` or `apply?` left a goal open. The build passes although it is not proved.",
      };
    });
  });
}

import { addedLines, type ChangedFile } from "../core/change.js";
import { withoutProse } from "../oracles/languages.js";
import { isLean } from "../oracles/lean.js";
import { listSome } from "../text/words.js";
import { declarationsIn, type Declaration } from "./declarations.js";
import type { Candidate, Job } from "./job.js";
import { lineAfter } from "./patch.js";

const sorryAxiom = "sorryAx";

export const restsOnSorry = ({ axioms }: Declaration): boolean => axioms.includes(sorryAxiom);

export const declarationsAt = (declarations: Declaration[], lines: number[]): Declaration[] =>
  declarations.filter(({ line, endLine }) => lines.some((each) => line <= each && each <= endLine));

const named = (declarations: Declaration[], name: string) => declarations.find((each) => each.name === name);

/** A proof may edit only what is unfinished. Anything else, such as an attribute, could change what the file says. */
function editsFinishedCode(file: ChangedFile, text: string, before: Declaration[]): boolean {
  const unfinished = before.filter(restsOnSorry);
  return withoutProse(file.path, text)
    .split("\n")
    .some(
      (code, index) =>
        /[^\s/-]/.test(code) &&
        lineAfter(file.hunks, index + 1) === undefined &&
        declarationsAt(unfinished, [index + 1]).length === 0,
    );
}

function changedStatement({ kind, target }: Job, before: Declaration[], after: Declaration[]): string | undefined {
  // A reviewer's finding may be that a statement is wrong. A failed build is not cured by claiming less.
  if (kind === "panel") return undefined;
  const own = declarationsAt(before, [target.line]);
  return before.find((was) => {
    const now = named(after, was.name);
    if (kind !== "proof") return was.isTheorem && was.statement !== "" && now?.statement !== was.statement;
    return now?.statement !== was.statement || (now.data !== was.data && !(was.data === "" && own.includes(was)));
  })?.name;
}

async function faultIn(job: Job, { before: texts, patch }: Candidate, file: ChangedFile): Promise<string | undefined> {
  const isProof = job.kind === "proof";
  const after = await declarationsIn(job, file.path, patch);
  const known = job.declarations ?? (await declarationsIn(job, file.path));
  if (after === "unbuilt" && known === "unbuilt") return undefined;
  if (typeof after === "string") return `could not be checked: Lean does not reach the end of ${file.path}`;
  const before = typeof known === "string" ? [] : known;

  const changed = changedStatement(job, before, after);
  if (changed) return `changes what \`${changed}\` states`;
  if (isProof && editsFinishedCode(file, texts.get(file.path) ?? "", before))
    return `changes more of ${file.path} than the proof`;

  const own = isProof ? declarationsAt(before, [job.target.line]).map(({ name }) => name) : [];
  const edited = declarationsAt(
    after,
    addedLines(file).map(({ line }) => line),
  );
  // Lean puts a `sorry` in the place of each error, so only a build that passed can excuse one.
  const excusesSorry = !isProof && job.baseline[0]?.passed;
  for (const { name, axioms } of after.filter((each) => edited.includes(each) || own.includes(each.name))) {
    const had = named(before, name)?.axioms.filter((axiom) => excusesSorry || axiom !== sorryAxiom) ?? [];
    const gained = axioms.filter((axiom) => !had.includes(axiom));
    if (gained.includes(sorryAxiom))
      return `is no proof: Lean says that \`${name}\` rests on a \`sorry\`, its own or a lemma's`;
    if (gained.length > 0) return `is no proof: Lean says that \`${name}\` rests on the axiom ${listSome(gained)}`;
  }
  return undefined;
}

/** What Lean holds against a candidate that compiles, as a phrase that follows "it". */
export async function leanFault(job: Job, candidate: Candidate, files: ChangedFile[]): Promise<string | undefined> {
  for (const file of files.filter(({ path }) => isLean(path))) {
    const fault = await faultIn(job, candidate, file);
    if (fault) return fault;
  }
  return undefined;
}

import { z } from "zod";
import { addedLines, type ChangedFile } from "../core/change.js";
import type { Patch } from "../core/sandbox.js";
import { withoutProse } from "../oracles/languages.js";
import { isLean } from "../oracles/lean.js";
import { listSome } from "../text/words.js";
import { filesOf, lineAfter, mergePatches, withPatch } from "./patch.js";
import type { Candidate, Declaration, RepairContext } from "./types.js";

/** The listing program's imports move every declaration down by this much. */
const importLines = 2;

const DeclarationRow = z
  .tuple([z.string(), z.number(), z.number(), z.boolean(), z.string(), z.string(), z.array(z.string())])
  .transform(([name, line, endLine, isTheorem, statement, data, axioms]): Declaration => {
    return { name, line: line - importLines, endLine: endLine - importLines, isTheorem, statement, data, axioms };
  });

/** Lean code that lists a file's declarations. It ends in an error, so that the build stops here and caches nothing. */
const listingProgram = `
open Lean in
run_cmd Elab.Command.liftTermElabM (α := Unit) do
  let env ← getEnv
  let mut rows : Array String := #[]
  for (name, info) in env.constants.map₂.toList do
    let some ranges := declRangeExt.find? env name | continue
    let value := match info with
      | .defnInfo it => it.value
      | .opaqueInfo it => it.value
      | _ => mkRawNatLit 0
    let data ← Meta.transform value (pre := fun part => do
      if ← Meta.isProof part then return .done (mkRawNatLit 0) else return .continue)
    let digest (term : Expr) := if term.hasSorry then "" else toString term.hash
    let standard := [\`propext, \`Classical.choice, \`Quot.sound]
    let axioms := (← Lean.collectAxioms name).filter fun each => !standard.contains each
    let row := Json.arr #[toJson (toString ((privateToUserName? name).getD name)),
      toJson ranges.range.pos.line, toJson ranges.range.endPos.line, toJson (← Meta.isProp info.type),
      toJson (digest info.type), toJson (digest data), toJson (axioms.map toString)]
    rows := rows.push row.compress
  let folder := (← IO.getEnv "TMPDIR").getD "."
  IO.FS.writeFile (folder ++ "/declarations") ("[" ++ ",\\n".intercalate rows.toList ++ "]")
  throwError "Converge has read the declarations."
`;

/** The file, followed by the listing program. An `example` gets a name, or Lean would not keep it. */
function withListing(path: string, text: string): string {
  const code = withoutProse(path, text);
  let examples = 0;
  const withNamedExamples = text.replace(/(?<![\w.'«])example(?![\w.'!?])/g, (word, at: number) =>
    code.startsWith(word, at) ? `def example_${++examples}'` : word,
  );
  const header = /^[\s/-]*(?:(module)\b)?(?:\s*prelude\b)?/.exec(code) ?? [""];
  const at = /\w$/.test(header[0]) ? header[0].length : 0;
  const imports = ["Elab.Command", "Util.CollectAxioms"].map(
    (name) => `${header[1] ? " meta" : ""} import Lean.${name} `,
  );
  return `${withNamedExamples.slice(0, at)}\n${imports.join("")}\n${withNamedExamples.slice(at)}\n${listingProgram}`;
}

/**
 * The declarations of a file, with `patch` on top of the kept fixes. Lean is asked through the `compile` command, which knows
 * the project's toolchain and options. "unbuilt": that command passes without reaching the end of the file. "failed": it stops earlier.
 */
export async function declarationsIn(
  { sandbox, config: { commands }, reader, kept }: Pick<RepairContext, "sandbox" | "config" | "reader" | "kept">,
  path: string,
  patch: Patch = new Map(),
): Promise<Declaration[] | "unbuilt" | "failed"> {
  const text = (await withPatch(reader, patch).read([path])).get(path);
  if (!sandbox || !commands.compile || text === undefined) return "unbuilt";
  const files = mergePatches(mergePatches(kept, patch), new Map([[path, withListing(path, text)]]));
  const file = '"$TMPDIR/declarations"';
  const steps = [`rm -f ${file}`, commands.compile, `cat ${file}`];
  const [, build, read] = await sandbox.run(steps, commands.timeoutSeconds, files);
  try {
    return z.array(DeclarationRow).parse(JSON.parse(read?.output ?? ""));
  } catch {
    return build?.passed ? "unbuilt" : "failed";
  }
}

const sorryAxiom = "sorryAx";

export const restsOnSorry = ({ axioms }: Declaration): boolean => axioms.includes(sorryAxiom);

export const declarationsAt = (declarations: Declaration[], lines: number[]): Declaration[] =>
  declarations.filter(({ line, endLine }) => lines.some((each) => line <= each && each <= endLine));

const declarationNamed = (declarations: Declaration[], name: string) => declarations.find((each) => each.name === name);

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

function changedStatement(
  { kind, target }: RepairContext,
  before: Declaration[],
  after: Declaration[],
): string | undefined {
  // A reviewer's finding may be that a statement is wrong. A failed build is not fixed by weakening one.
  if (kind === "panel") return undefined;
  const own = declarationsAt(before, [target.line]);
  return before.find((was) => {
    const now = declarationNamed(after, was.name);
    if (kind !== "proof") return was.isTheorem && was.statement !== "" && now?.statement !== was.statement;
    return now?.statement !== was.statement || (now.data !== was.data && !(was.data === "" && own.includes(was)));
  })?.name;
}

async function leanFaultIn(
  context: RepairContext,
  { before: texts, patch }: Candidate,
  file: ChangedFile,
): Promise<string | undefined> {
  const isProof = context.kind === "proof";
  const after = await declarationsIn(context, file.path, patch);
  const known = context.declarations ?? (await declarationsIn(context, file.path));
  if (after === "unbuilt" && known === "unbuilt") return undefined;
  if (typeof after === "string") return `could not be checked: Lean does not reach the end of ${file.path}`;
  const before = typeof known === "string" ? [] : known;

  const changed = changedStatement(context, before, after);
  if (changed) return `changes what \`${changed}\` states`;
  if (isProof && editsFinishedCode(file, texts.get(file.path) ?? "", before))
    return `changes more of ${file.path} than the proof`;

  const own = isProof ? declarationsAt(before, [context.target.line]).map(({ name }) => name) : [];
  const editedLines = addedLines(file).map(({ line }) => line);
  const edited = declarationsAt(after, editedLines);
  // Lean puts a `sorry` in the place of each error, so only a build that passed can excuse one.
  const excusesSorry = !isProof && context.baseline[0]?.passed;
  for (const { name, axioms } of after.filter((each) => edited.includes(each) || own.includes(each.name))) {
    const had = declarationNamed(before, name)?.axioms.filter((axiom) => excusesSorry || axiom !== sorryAxiom) ?? [];
    const gained = axioms.filter((axiom) => !had.includes(axiom));
    if (gained.includes(sorryAxiom))
      return `is no proof: Lean says that \`${name}\` rests on a \`sorry\`, its own or a lemma's`;
    if (gained.length > 0) return `is no proof: Lean says that \`${name}\` rests on the axiom ${listSome(gained)}`;
  }
  return undefined;
}

/** Why Lean rejects a candidate that compiles, as a phrase that follows "it". */
export async function leanFault(context: RepairContext, candidate: Candidate): Promise<string | undefined> {
  for (const file of filesOf(candidate).filter(({ path }) => isLean(path))) {
    const fault = await leanFaultIn(context, candidate, file);
    if (fault) return fault;
  }
  return undefined;
}

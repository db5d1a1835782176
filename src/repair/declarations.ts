import { z } from "zod";
import type { Patch } from "../core/sandbox.js";
import { withoutProse } from "../oracles/languages.js";
import type { Job } from "./job.js";
import { stacked, withPatch } from "./patch.js";

/** The report's imports move every declaration down by this much. */
const importLines = 2;

const Declaration = z
  .tuple([z.string(), z.number(), z.number(), z.boolean(), z.string(), z.string(), z.array(z.string())])
  .transform(([name, line, endLine, isTheorem, statement, data, axioms]) => ({
    name,
    line: line - importLines,
    endLine: endLine - importLines,
    isTheorem,
    /** A hash of its type; empty where that holds a `sorry`. */
    statement,
    /** A hash of its value without the proofs in it; empty where that holds a `sorry`. */
    data,
    /** All that it rests on, through any lemma, besides Lean's three standard axioms. */
    axioms,
  }));
export type Declaration = z.infer<typeof Declaration>;

/** Ends in an error, so that the build stops here and caches nothing. */
const report = `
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

/** The file, followed by the report. An `example` gets a name, or Lean would not keep it. */
function withReport(path: string, text: string): string {
  const code = withoutProse(path, text);
  let examples = 0;
  const named = text.replace(/(?<![\w.'«])example(?![\w.'!?])/g, (word, at: number) =>
    code.startsWith(word, at) ? `def example_${++examples}'` : word,
  );
  const header = /^[\s/-]*(?:(module)\b)?(?:\s*prelude\b)?/.exec(code) ?? [""];
  const at = /\w$/.test(header[0]) ? header[0].length : 0;
  const imports = ["Elab.Command", "Util.CollectAxioms"].map(
    (name) => `${header[1] ? " meta" : ""} import Lean.${name} `,
  );
  return `${named.slice(0, at)}\n${imports.join("")}\n${named.slice(at)}\n${report}`;
}

/**
 * What Lean makes of a file with `patch` on top of the kept fixes. It is asked through the `compile` command, which knows
 * the project's toolchain and options. "unbuilt": that command passes without reaching the end of the file. "failed": it stops earlier.
 */
export async function declarationsIn(
  { sandbox, config: { commands }, reader, kept }: Pick<Job, "sandbox" | "config" | "reader" | "kept">,
  path: string,
  patch: Patch = new Map(),
): Promise<Declaration[] | "unbuilt" | "failed"> {
  const text = (await withPatch(reader, patch).read([path])).get(path);
  if (!sandbox || !commands.compile || text === undefined) return "unbuilt";
  const files = stacked(stacked(kept, patch), new Map([[path, withReport(path, text)]]));
  const file = '"$TMPDIR/declarations"';
  const [, build, read] = await sandbox.run(
    [`rm -f ${file}`, commands.compile, `cat ${file}`],
    commands.timeoutSeconds,
    files,
  );
  try {
    return z.array(Declaration).parse(JSON.parse(read?.output ?? ""));
  } catch {
    return build?.passed ? "unbuilt" : "failed";
  }
}

import { delimiter, dirname } from "node:path";
import { Config } from "../../src/config/schema.js";
import { gitReader } from "../../src/git/reader.js";
import { declarationsIn } from "../../src/repair/lean.js";
import { sandboxOf } from "../../src/sandbox/sandbox.js";
import { makeRepo } from "../support/repo.js";
import { describeWith, toolPath } from "../tools.js";
import { brokenShop, byApproach, converge, edit, patch, stepOf } from "./project.js";

const env = { PATH: [dirname(toolPath("lean") ?? "."), process.env.PATH].join(delimiter) };
const lakefile = 'name = "sum"\ndefaultTargets = ["Sum"]\n[[lean_lib]]\nname = "Sum"\n';
const proving = (search, replace) => patch(edit(search, replace, "Sum.lean"));
const reasons = ({ json }) => json.repairs[0].attempts.map(({ outcome, reason }) => `${outcome}: ${reason}`);

const project = (before, after, compile = "lean Sum.lean") =>
  brokenShop({
    config: { commands: { compile } },
    base: { "Sum.lean": before, "lakefile.toml": lakefile },
    change: { "Sum.lean": after },
  });
const fix = (repo, answer) => converge(repo, ["fix", "--json", "--apply", "--debate=off"], answer, { env });

describeWith("lean")("with Lean", () => {
  test("a false theorem is not proved by a search, an unfinished lemma, an axiom or a new meaning", async () => {
    const base = "theorem lemma1 : False := by sorry\naxiom taken : False\n";
    const theorem = "theorem big (n : Nat) : n*n < n+100 := by sorry\n";
    const repo = project(base, base + theorem);
    const by = (proof) => proving(theorem, theorem.replace("sorry", proof));
    const redefined = proving(
      theorem,
      `local instance : LT Nat := ⟨fun _ _ => True⟩\n${theorem.replace("sorry", "trivial")}`,
    );
    const candidates = byApproach(by("apply?"), by("exact lemma1.elim"), by("exact taken.elim"), redefined);
    const result = await fix(repo, (call) => candidates(call) ?? patch());
    expect(reasons(result).slice(0, 4)).toEqual([
      expect.stringMatching(/^refused: .*`big` rests on a `sorry`/),
      expect.stringMatching(/^refused: .*`big` rests on a `sorry`/),
      expect.stringMatching(/^refused: .*the axiom taken/),
      "refused: it changes what `big` states",
    ]);
    expect([result.code, repo.git("status", "--porcelain")]).toEqual([1, ""]);
  }, 180_000);

  test("a lemma is proved before what rests on it, and a retry sees Lean's error", async () => {
    const text = "theorem two : 1 + 1 = 2 := by\n  sorry\nexample : 2 = 1 + 1 := by\n  sorry\n";
    const repo = project("", text);
    const result = await fix(repo, ({ text }) => {
      if (text.includes("Other fixes have since edited")) return proving("  sorry", "  exact two.symm");
      return proving("= 2 := by\n  sorry", `= 2 := by\n  ${text.includes("unknown tactic") ? "skip\n  rfl" : "ring"}`);
    });
    expect(result.json.repairs.map(({ outcome, attempts }) => [outcome, attempts.length])).toEqual([
      ["fixed", 5],
      ["fixed", 4],
    ]);
    expect(result.json.repairs[0].verifiedBy[0]).toContain("Lean, through `lean Sum.lean`");
    expect(repo.read("Sum.lean")).not.toContain("sorry");
  }, 180_000);

  test("a build that fails is not fixed by leaving the goal open", async () => {
    const repo = project("", "theorem wrong : 1 = 2 := by rfl\n");
    const result = await converge(repo, ["fix", "--json"], () => proving("rfl", "admit"), { env });
    expect(reasons(result)[0]).toMatch(/^refused: .*`wrong` rests on a `sorry`/);
  }, 180_000);

  test("review blocks on a `sorry` that only Lake's build shows, and not on an old one", async () => {
    const old = "theorem old : 1 = 2 := by\n  sorry\n";
    const repo = project(
      old,
      `${old.replace("  sorry", "  skip\n  sorry")}theorem new : 2 = 3 := by\n  admit\n`,
      "lake build",
    );
    const { code, json } = await converge(repo, ["review", "--json"], () => patch(), { env, vendors: [] });
    expect(json.findings).toMatchObject([{ source: "command", path: "Sum.lean", line: 4, blocking: true }]);
    expect(code).toBe(1);
  }, 180_000);

  test("Lean tells a missing value from a missing proof, also in a module that Lake builds", async () => {
    const text = "/- Header -/\nmodule\nnamespace A\ndef value : Nat := sorry\ndef bounded : Fin 3 := ⟨0, sorry⟩\n";
    const repo = makeRepo({ "Sum.lean": text, "lakefile.toml": lakefile });
    const head = repo.git("rev-parse", "HEAD");
    const sandbox = sandboxOf(repo.dir, head, env);
    const config = Config.parse({ commands: { compile: "lake build" } });
    const scope = { sandbox, config, reader: gitReader(repo.dir, head), kept: new Map() };
    const declarations = await declarationsIn(scope, "Sum.lean").finally(() => sandbox.dispose());
    expect(declarations.toSorted((a, b) => a.line - b.line)).toMatchObject([
      { name: "A.value", line: 4, data: "", axioms: ["sorryAx"] },
      { name: "A.bounded", line: 5, data: expect.stringMatching(/\d/), axioms: ["sorryAx"] },
    ]);
  }, 180_000);
});

test.each([
  ["there is no compile command", {}, "commands.compile"],
  ["the build leaves the file out", { compile: "true" }, "does not compile Sum.lean"],
])("a `sorry` is deferred where %s", async (_, commands, cause) => {
  const repo = brokenShop({ config: { commands }, change: { "Sum.lean": "theorem two : 1 + 1 = 2 := by sorry\n" } });
  const { json, calls } = await fix(repo, () => proving("sorry", "rfl"));
  expect(json.repairs).toMatchObject([{ regime: "DEFER", notes: [expect.stringContaining(cause)] }]);
  expect(calls.filter(stepOf)).toEqual([]);
});

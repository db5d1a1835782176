import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeRepo } from "../support/repo.js";
import { scratchDir } from "../support/scratch.js";

test("a run waits for each stored answer, asks nothing because of a missing one, and then scores them", async () => {
  const repo = makeRepo({ "src/total.py": "def total(a, b):\n    return a + b\n" });
  const broken = repo.commit({ "src/total.py": "def total(a, b):\n    return a - b\n" });
  repo.commit({ "src/total.py": "def total(a, b):\n    return b + a\n" }, `Add again\n\nFixes: ${broken}`);
  const dir = scratchDir("answers");
  const args = ["--import", "tsx", "bench/regressions/run.ts", repo.dir, "--part=all", "--no-unread", "--answers", dir];
  const run = () => new Promise((resolve) => execFile(process.execPath, args, (_, out, err) => resolve(out + err)));
  const requests = (seat) =>
    readdirSync(join(dir, seat))
      .filter((name) => name.endsWith(".txt"))
      .map((name) => ({
        text: readFileSync(join(dir, seat, name), "utf8"),
        to: join(dir, seat, name.replace("txt", "json")),
      }));

  expect(await run()).toContain("anthropic 2, openai 0, gemini 0, verify 0, bare 2, judge 0");
  const [{ to: malformed }] = requests("bare");
  writeFileSync(malformed, '{"findings": 1}');
  const remark = {
    path: "src/total.py",
    line: 2,
    quote: "return a - b",
    title: "It subtracts",
    evidence: null,
    fix: null,
  };
  const read = (text) => {
    const isFaulty = /^\+\s+return a - b/m.test(text);
    return {
      findings: isFaulty ? [{ ...remark, failure: "total(1, 2) gives -1.", severity: "medium" }] : [],
      need: [],
    };
  };
  const answers = {
    anthropic: read,
    openai: read,
    gemini: read,
    verify: () => ({
      reason: "It does.",
      verdict: "confirmed",
      claim: 1,
      severity: "medium",
      fixIsRight: false,
      regression: true,
      cause: null,
      breaks: null,
      distinct: null,
      sameAs: null,
      need: [],
    }),
    judge: () => ({ matches: [{ candidate: 0, references: [0] }] }),
  };
  async function answerAndRun() {
    for (const [seat, answer] of Object.entries(answers))
      for (const { text, to } of requests(seat)) writeFileSync(to, JSON.stringify(answer(text)));
    return run();
  }

  const stale = join(dir, "bare", "stale.txt");
  writeFileSync(stale, "");
  expect(await answerAndRun()).toContain(`Malformed answer ${malformed}`);
  expect(existsSync(stale)).toBe(false);
  answers.bare = () => ({ findings: [] });
  expect(await answerAndRun()).toContain("verify 1, bare 0, judge 0");
  expect(await answerAndRun()).toContain("verify 0, bare 0, judge 1");
  const table = await answerAndRun();
  expect(table).toMatch(/regressions stopped\W+100% \(1\/1\)\W+0% \(0\/1\)/);
  expect(table).toMatch(/ordinary changes asked for an answer\W+0% \(0\/1\)/);
  expect(table).toMatch(/ordinary changes blocked\W+0% \(0\/1\)/);
  expect(table).toMatch(/stopped for any reason\W+100% \(1\/1\)/);
  expect(table).not.toContain("Incomplete");
});

// Runs the gate on commits that later fixes blame, and on ordinary ones, beside one model given only the diff.
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import pLimit from "p-limit";
import { z } from "zod";
import { messageOf } from "../../src/core/errors.js";
import type { Deps } from "../../src/engine/deps.js";
import { brandsOf } from "../../src/models/choose.js";
import { modelsFrom } from "../../src/models/index.js";
import { share } from "../quality/figures.js";
import { serveAnswers } from "./answers.js";
import { mine, parts, sample, type Commit } from "./history.js";
import { measure, type Result } from "./measure.js";
import { tableOf } from "./table.js";
import { greenUnread } from "./unread.js";

const parseWith =
  <T>(schema: z.ZodType<T>, hint: string) =>
  (text: string) => {
    const { success, data } = schema.safeParse(text);
    if (!success) throw new InvalidArgumentError(hint);
    return data;
  };
const count = parseWith(z.coerce.number().int().min(0), "Give a whole number.");

const program = new Command("npx tsx bench/regressions/run.ts")
  .argument("<clones...>", "git clones, each at the branch to measure")
  .option("--since <date>", "the first day of the period", parseWith(z.iso.date(), "Write YYYY-MM-DD."), "2023-01-01")
  .addOption(new Option("--part <part>", "the half to sample from").choices(parts).default("report"))
  .option("--sample <n>", "how many regressions, and as many ordinary commits; 0 needs no model", count, 20)
  .option("--max-lines <n>", "leave out of the sample a commit that changes more lines", count, 400)
  .option("--no-unread", "skip the replay of all regressions, which is slow after each change to src/")
  .option("--answers <dir>", "store each request in this folder, and read its answer from a .json file beside it")
  .option("--details <file>", "write each commit's verdict, findings, rulings and calls as JSON")
  .parse();
const options = program.opts<
  Parameters<typeof sample>[1] & { since: string; unread: boolean; answers?: string; details?: string }
>();
const refuse = (error: unknown) => program.error(messageOf(error), { exitCode: 2 });

const deps: Deps = { models: modelsFrom(process.env), env: process.env, now: Date.now, progress: () => {} };
const brands = brandsOf(deps.models.available.filter(({ trusted }) => trusted));
if (options.sample > 0 && !options.answers && brands.length < 3)
  refuse("Set keys for trusted models of three brands, or use --answers <dir> or --sample 0.");

// The parser runs from the build. Without it, critics would get less code and nothing would say so.
if (!existsSync(new URL("../../dist/outline-thread.js", import.meta.url))) refuse("Run npm run build first.");

const clones = await Promise.all(program.args.map((clone) => mine(clone, options.since))).catch(refuse);
for (const [index, { regressions, ordinary }] of clones.entries())
  console.log(`${program.args[index]}: ${regressions.length} regressions, ${ordinary.length} ordinary commits`);

const all = clones.flatMap(({ regressions }) => regressions);
const unread = options.unread ? await greenUnread(all, deps).catch(refuse) : undefined;
if (unread) console.log(`Go green with no model having read them: ${share(unread.length, all.length)}`);

const commits: Commit[] = [];
for (const kind of options.sample > 0 ? (["regressions", "ordinary"] as const) : []) {
  const drawn = await sample(
    clones.map((clone) => clone[kind]),
    options,
  );
  const leftOut = `${drawn.tooLarge} left out for more than ${options.maxLines} changed lines`;
  console.log(`Sample of part "${options.part}": ${drawn.commits.length} ${kind}, ${leftOut}`);
  commits.push(...drawn.commits);
}

const answers = options.answers && commits.length > 0 ? await serveAnswers(options.answers) : undefined;
const measured = new Map<Commit, Result>();
const problems: string[] = [];
await pLimit(4).map(
  commits,
  (commit) =>
    new Promise<unknown>((resolve) => {
      // A commit that waits for an answer gives up its turn.
      const models = answers?.modelsFor(() => resolve(undefined)) ?? deps.models;
      measure(commit, { ...deps, models }).then(
        (result) => resolve(measured.set(commit, result)),
        (error: unknown) => resolve(problems.push(`${commit.project} ${commit.sha}: ${messageOf(error)}`)),
      );
    }),
);
// Only when the process has nothing left to do has every request been made that needs no missing answer.
if (answers) await setImmediate().then(() => once(process, "beforeExit"));

const results = commits.flatMap((commit) => measured.get(commit) ?? []);
if (options.details) {
  const listed = unread?.map(({ project, sha, subject, fixes }) => ({ project, sha, subject, fixes }));
  writeFileSync(options.details, JSON.stringify({ unread: listed, results }, undefined, 2));
}
if (results.length > 0) console.table(tableOf(results));
const failed = results.flatMap(({ gate }) => gate.calls).filter(({ answer }) => !answer.ok).length;
if (failed > 0) console.log(`Calls that got no answer: ${failed}`);
if (results.length < commits.length) {
  console.log(`Incomplete: only ${results.length} of ${commits.length} commits are measured.`);
  process.exitCode = 1;
}
const left = answers?.finish();
if (left) console.log(left.waiting);
for (const problem of [...problems, ...(left?.problems ?? [])]) console.error(problem);

// Compares what Converge posts and prints with the pages in ./expected.
// After a change of wording, run `UPDATE_OUTPUT=1 npm run jest -- test/output` and read the diff.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import colors from "picocolors";
import { renderReport } from "../../src/report/terminal.js";
import { stage } from "../scenarios/stage.js";
import { pageOf } from "./page.js";
import { scenarios } from "./scenarios.js";

const folder = join(import.meta.dirname, "expected");
const updating = process.env.UPDATE_OUTPUT === "1";
if (updating) mkdirSync(folder, { recursive: true });

test.each(Object.entries(scenarios))("%s", async (name, { about, play, ...options }) => {
  const t = await stage("engine", options);
  // With no PATH and no gitleaks in this cache, the built-in scanner is used on every machine.
  t.env.XDG_CACHE_HOME = folder;
  const pr = await play(t);
  const terminal = await t.look(pr, { dryRun: true }).then(
    ({ report }) => renderReport(report, `${t.gh.owner}/${t.gh.repo}#${pr.number}`, colors.createColors(false)),
    (error) => error.message,
  );

  const page = pageOf({ name, about, pr, terminal });
  const path = join(folder, `${name}.md`);
  if (updating) writeFileSync(path, page);
  expect(page).toBe(readFileSync(path, "utf8").replaceAll("\r\n", "\n"));
});

test("every page has a scenario", () => {
  const names = Object.keys(scenarios).map((name) => `${name}.md`);
  const orphans = () => readdirSync(folder).filter((file) => !names.includes(file));
  if (updating) for (const file of orphans()) rmSync(join(folder, file));
  expect(orphans()).toEqual([]);
});

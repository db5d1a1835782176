import pLimit from "p-limit";
import type { Config } from "../config/schema.js";
import { changedLineCount, type Change, type Intent, type Reader } from "../core/change.js";
import { ConvergeError } from "../core/errors.js";
import type { Acts, Selection, Standing } from "../core/repair.js";
import type { Sandbox } from "../core/sandbox.js";
import { keyHint } from "../models/choose.js";
import { commandFindings } from "../oracles/commands.js";
import type { Scrub } from "../oracles/secrets/redact.js";
import { fence } from "../text/escape.js";
import { clip } from "../text/words.js";
import { authorshipOf } from "../triage/authorship.js";
import { reviewable } from "../triage/paths.js";
import { weakensTests } from "../triage/tests.js";
import { fiveActs, letter } from "./acts.js";
import { diffWithin } from "./fix-context.js";
import type { Tools } from "./job.js";
import { checkFilesOf, doubtAbout, whyPassIsVoid } from "./own-checks.js";
import { benchOf, criticsOf } from "./pick-models.js";

/** One of several branches or pull requests that do the same task. */
export interface Rival {
  name: string;
  change: Change;
  intent: Intent;
  /** The repository at its head. */
  reader: Reader;
  /** What the built-in oracles, and on GitHub the checks, hold against it. */
  faults: string[];
  redact: (text: string) => string;
  /** Where its commands have yet to run. It is disposed of once they have. */
  sandbox?: Sandbox;
}

/** `reader` shows the rivals' base. */
type ModelTools = Pick<Tools, "available" | "budget" | "reader" | "progress">;
type Examined = Rival & Standing & { doubt?: string };

const mostRivals = 8;
const diffCharacters = 60_000;

export function checkRivalCount(count: number): void {
  if (count < 2 || count > mostRivals) throw new ConvergeError(`Name from 2 to ${mostRivals} different proposals.`);
}

async function commandFaults(rival: Rival, config: Config, scrub: Scrub, isTheTask: boolean): Promise<string[]> {
  const { sandbox } = rival;
  const failures = async () => (sandbox ? commandFindings(sandbox, config, scrub, rival) : []);
  const first = await failures();
  // The further runs can only find fault with one that has none yet.
  if (first.length > 0 || rival.faults.length > 0) return first.map(({ title }) => `${title}.`);
  const reason = await whyPassIsVoid(rival, { config, scrub, isTheTask });
  if (reason) return [reason];
  // One pass may be luck.
  const second = config.commands.test ? await failures() : [];
  return second.map(({ title }) => `${title} when it was run again, so it is flaky.`);
}

async function scanChange(
  rival: Rival,
  config: Config,
  { progress, budget }: ModelTools,
  isTheTask: boolean,
): Promise<Examined> {
  const { change, sandbox, redact } = rival;
  progress(`Running the oracles on ${rival.name}`);
  const weakening = weakensTests(change.files);
  const known = [
    ...rival.faults,
    ...(weakening ? [`It ${weakening}.`] : []),
    ...(change.files.length === 0 ? ["It changes nothing."] : []),
  ];
  const failures = commandFaults({ ...rival, faults: known }, config, budget.scrub, isTheTask);
  const faults = [...known, ...(await failures.finally(() => sandbox?.dispose()))];
  const lines = changedLineCount(change.files);
  const doubt = doubtAbout(change, config);
  return { ...rival, faults: faults.map(redact), lines, doubt: doubt && redact(doubt) };
}

function proposalOf({ name, change, intent, redact, doubt }: Examined, label: string, config: Config) {
  // Where nothing is code, as between two rewrites of a page, the rest is what there is to judge.
  const code = reviewable(change.files, config);
  const { text, cut } = diffWithin(code.length > 0 ? code : change.files, diffCharacters);
  const stated = fence(clip(redact(`${intent.title}\n${intent.body}`).trim(), 600));
  const diff = `Its stated intent:\n${stated}\n${redact(text)}`;
  return { name, label, diff, standing: `It passes the oracles. ${doubt ?? ""}`.trim(), whole: cut.length === 0 };
}

/** The five acts over those that the oracles let through, or why they could not sit. */
async function hear(sound: Examined[], config: Config, means: ModelTools): Promise<Acts | string> {
  const brands = sound.flatMap(({ change, intent }) => authorshipOf(change, intent).brands);
  const [judge] = criticsOf(benchOf(means.available, config), brands);
  if (!judge) return `No independent model is at hand to judge. ${keyHint(brands)}`;

  const proposals = sound.map((rival, index) => proposalOf(rival, letter(index), config));
  const large = proposals.find(({ whole }) => !whole);
  if (large) return `${large.name} is too large for a judge to read whole.`;

  means.progress(`${judge.name} compares the proposals`);
  const task =
    "The task is what the proposals' stated intents have in common. Code that you ask for comes from the base.";
  const acts = await fiveActs({ ...means, interrupted: () => Promise.resolve(false) }, judge, task, proposals);
  return acts.ok ? acts.value : acts.problem;
}

function decide(sound: Examined[], acts: Acts | string): Pick<Selection, "choice" | "why"> {
  if (typeof acts === "string") {
    if (sound.length > 1) return { why: `The oracles cannot separate them. ${acts}` };
    if (sound[0]?.doubt)
      return { why: `Only ${sound[0].name} passes, and no model has read it. ${sound[0].doubt} ${acts}` };
    return { choice: sound[0]?.name, why: `It alone passes the oracles, and no model has read it. ${acts}` };
  }
  const choice = sound.find((_, index) => letter(index) === acts.choice)?.name;
  if (!choice) return { why: `${acts.by} found that none will do.` };
  return { choice, why: `It passes the oracles, and ${acts.by} chose it.` };
}

/** Ranks people's competing proposals by the oracles, then by the five acts. */
export async function compare(rivals: Rival[], config: Config, means: ModelTools): Promise<Selection> {
  const allEditChecks = rivals.every(({ change }) => checkFilesOf(change, config).length > 0);
  const examined = await pLimit(1).map(rivals, (rival) => scanChange(rival, config, means, allEditChecks));
  const sound = examined.filter(({ faults }) => faults.length === 0);
  const heard = sound.length > 0 ? await hear(sound, config, means) : undefined;
  const { choice, why } = heard ? decide(sound, heard) : { choice: undefined, why: "None of them passes the oracles." };
  const acts = typeof heard === "object" ? heard : undefined;

  const ranking = examined
    .map((rival) => ({
      name: rival.name,
      lines: rival.lines,
      faults: rival.faults,
      review: acts?.reviews[sound.indexOf(rival)],
    }))
    .sort(
      (a, b) =>
        Number(b.name === choice) - Number(a.name === choice) || a.faults.length - b.faults.length || a.lines - b.lines,
    );
  return { ranking, choice, why, comparison: acts?.comparison, synthesis: acts?.synthesis };
}

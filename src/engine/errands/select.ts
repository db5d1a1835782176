import pLimit from "p-limit";
import { ConvergeError } from "../../core/errors.js";
import type { GateId } from "../../core/report.js";
import { judge } from "../../gate/judge.js";
import { githubReader } from "../../github/reader.js";
import { readGlance } from "../../github/snapshot.js";
import { checkRivalCount, compare, type Rival } from "../../repair/compare.js";
import { selectionMarkdown } from "../../report/selection.js";
import { readsOf } from "../reads.js";
import { lookAtOther } from "../look.js";
import type { PullWorld } from "../world.js";
import type { Errand, ErrandResult } from "./errand.js";

/** The gates that say whether the code works, as against whether people have got round to it. */
const ranking: GateId[] = ["G1", "G3", "G4"];

/** A pull request as the gate sees it, so that a dismissed finding or an ignored check is no fault here either. */
async function rivalOf(number: number, world: PullWorld): Promise<Rival> {
  const glance = await readGlance(world.github, number);
  if (!glance.open) throw new ConvergeError(`Pull request ${number} is closed. Name only open ones.`);
  const seen = await lookAtOther(glance, world, readsOf(world));
  const { report } = judge(seen);
  const gates = report.gates.filter(({ id }) => ranking.includes(id));
  if (seen.snapshot.checks.length > 0 && gates.some(({ id, state }) => id === "G3" && state === "pending")) {
    throw new ConvergeError(`The checks of pull request ${number} have not finished. Ask again when they have.`);
  }
  const faults = [
    ...gates
      .filter(({ id, state }) => state === "fail" || (state === "needs-human" && id !== "G1"))
      .map(({ reason }) => reason),
    ...report.findings.filter(({ source, blocking }) => blocking && source === "panel").map(({ title }) => title),
  ];
  const { change, intent, reader, redact } = await seen.examine();

  return {
    name: `#${number}`,
    change,
    intent,
    reader,
    redact,
    faults,
    sandbox: seen.commandsDue ? await world.checkOut?.(glance.head) : undefined,
  };
}

export async function selectErrand({ order, seen, budget, world }: Errand<"select">): Promise<ErrandResult> {
  const { pulls } = order.command;
  const { snapshot, config } = seen;
  // One name alone means that one against this one.
  const numbers = pulls.length === 1 ? [...new Set([snapshot.number, ...pulls])] : pulls;
  checkRivalCount(numbers.length);
  const rivals = await pLimit(2).map(numbers, (number) => rivalOf(number, world));
  const reader = githubReader(world.github, snapshot.base);
  const selection = await compare(rivals, config, { ...world, available: world.models.available, budget, reader });
  return { answer: { body: selectionMarkdown(selection) } };
}

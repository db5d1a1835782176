import pLimit from "p-limit";
import { ConvergeError } from "../core/errors.js";
import type { GateId } from "../core/report.js";
import { judge } from "../gate/judge.js";
import { githubReader } from "../github/reader.js";
import type { Rival } from "../repair/compare.js";
import { selectionMarkdown } from "../report/selection.js";
import type { Command, RunContext } from "./command.js";

/** The gates that say whether the code works, as against whether people have got round to it. */
const ranking: GateId[] = ["G1", "G3", "G4"];

/** A pull request as the gate sees it, so that a dismissed finding or an ignored check is no fault here either. */
async function rivalOf(number: number, { loadOther, deps }: RunContext): Promise<Rival> {
  const state = await loadOther(number);
  if (!state.snapshot.open) throw new ConvergeError(`Pull request ${number} is closed. Name only open ones.`);
  const { report } = judge(state);
  const gates = report.gates.filter(({ id }) => ranking.includes(id));
  if (state.snapshot.checks.length > 0 && gates.some(({ id, state }) => id === "G3" && state === "pending")) {
    throw new ConvergeError(`The checks of pull request ${number} have not finished. Ask again when they have.`);
  }
  const faults = [
    ...gates
      .filter(({ id, state }) => state === "fail" || (state === "needs-human" && id !== "G1"))
      .map(({ reason }) => reason),
    ...report.findings.filter(({ source, blocking }) => blocking && source === "panel").map(({ title }) => title),
  ];
  const { change, intent, reader, redact } = await state.scanChange();

  return {
    name: `#${number}`,
    change,
    intent,
    reader,
    redact,
    faults,
    sandbox: state.commandsDue ? await deps.checkOut?.(state.snapshot.head) : undefined,
  };
}

export const select: Command<{ pulls: number[] }> = {
  usage: "#a #b",
  help: "Choose among competing pull requests.",
  rights: "write",
  parse(words) {
    const names = words.flatMap((each) => each.split(",")).filter(Boolean);
    const pulls = names.map((name) => Number(/^(?:#|.*\/pull\/)?(\d{1,9})$/.exec(name)?.[1]));
    if (pulls.length > 0 && pulls.every(Boolean)) return { pulls: [...new Set(pulls)] };
    throw new ConvergeError("Name the pull requests: `/converge select #12 #13`.");
  },
  async run({ pulls }, context) {
    const { checkRivalCount, compare } = await import("../repair/compare.js");
    const { state, budget, deps } = context;
    const { snapshot, config } = state;
    // One name alone means that one against this one.
    const numbers = pulls.length === 1 ? [...new Set([snapshot.number, ...pulls])] : pulls;
    checkRivalCount(numbers.length);
    const rivals = await pLimit(2).map(numbers, (number) => rivalOf(number, context));
    const reader = githubReader(deps.github, snapshot.base);
    const selection = await compare(rivals, config, { ...deps, available: deps.models.available, budget, reader });
    return { answer: { body: selectionMarkdown(selection) } };
  },
};

import { ConvergeError } from "../core/errors.js";
import { judge } from "../gate/judge.js";
import { githubReader } from "../github/reader.js";
import type { Proposal } from "../repair/select.js";
import type { Command, RunContext } from "./command.js";

async function loadProposal(number: number, { loadOther, deps }: RunContext): Promise<Proposal> {
  const state = await loadOther(number);
  if (!state.snapshot.open) throw new ConvergeError(`Pull request ${number} is closed. Name only open ones.`);
  const { report } = judge(state);
  if (state.snapshot.checks.length > 0 && report.gates.some(({ id, state }) => id === "G3" && state === "pending")) {
    throw new ConvergeError(`The checks of pull request ${number} have not finished. Ask again when they have.`);
  }
  const scanResult = await state.scanChange();
  const sandbox = state.commandsDue ? await deps.checkOut?.(state.snapshot.head) : undefined;
  return { name: `#${number}`, scanResult, report, sandbox };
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
    // Every run loads this file, and few need these.
    const { loadProposals, selectProposal } = await import("../repair/select.js");
    const { selectionMarkdown } = await import("../report/selection.js");
    const { state, budget, deps } = context;
    const { snapshot, config } = state;
    // One number alone means that pull request against this one.
    const numbers = pulls.length === 1 ? [snapshot.number, ...pulls] : pulls;
    const proposals = await loadProposals(numbers, (number) => loadProposal(number, context));
    const reader = githubReader(deps.github, snapshot.base);
    const tools = { ...deps, available: deps.models.available, config, budget, reader };
    return { answer: { body: selectionMarkdown(await selectProposal(proposals, tools)) } };
  },
};

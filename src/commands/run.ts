import { decidingGates, stopsMerge } from "../core/report.js";
import { isPanelReady, judge } from "../gate/judge.js";
import { noteOnHead, requestRun } from "../ledger/ledger.js";
import { noArguments, type Command } from "./command.js";
import { proposeFixes } from "./fix.js";

/** `/converge` by itself. */
export const run: Command<undefined> = {
  usage: "",
  help: "Start the model review if one is needed, and propose fixes for whatever blocks the merge.",
  rights: "write",
  parse: noArguments,
  apply(_, { input: { ledger }, key, deps }) {
    // Only a run that can repeat the project's commands may forget how they ended.
    return requestRun(deps.checkOut ? noteOnHead(ledger, { commands: undefined, commandTries: 0 }) : ledger, key);
  },
  isWanted(input) {
    const { report } = judge(input);
    const isFixable =
      report.verdict === "blocked" &&
      (report.findings.some(stopsMerge) || decidingGates(report).some(({ id }) => id === "G3"));
    return isFixable || !!input.commandsDue || isPanelReady(input, report);
  },
  run: (_, context) => proposeFixes(undefined, context),
};

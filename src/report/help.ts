import { cell, code } from "./text.js";

const commands = [
  ["", "write access", "Run whatever is due, and propose fixes for what blocks."],
  ["status", "also the author", "Refresh, with no model call."],
  ["review", "write access", "Convene the panel, even on a low-risk change."],
  [
    "fix [id] [--commit]",
    "write access",
    "Propose a verified fix. Also `--debate=auto|ask|off`, `--debate-max-rounds=N`.",
  ],
  ["select #a #b", "write access", "Choose among competing pull requests."],
  ["explain <id> [your try]", "also the author", "Teach a finding. Also `--style`, `--level`."],
  ["dismiss <id> <reason>", "sign-off rights if it blocks", "Clear one finding, on the record."],
  ["approve <reason>", "sign-off rights", "Sign off the change as the summary shows it."],
  ["hold [reason]", "write access", "Keep it from merging."],
  ["release", "who set the hold, or sign-off rights", "Lift the hold."],
] as const;

export const helpText = [
  "| Command | Who | What it does |",
  "|---|---|---|",
  ...commands.map(([usage, who, what]) => `| ${code(`/converge ${usage}`)} | ${who} | ${cell(what)} |`),
  "",
  "Sign-off rights: a writer who is not the author, or an admin.",
].join("\n");

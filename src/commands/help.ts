import { whoMaySignOff } from "../gate/rights.js";
import { cell, code } from "../text/escape.js";
import { noArguments, type Command, type Rights } from "./command.js";

const who: Record<Rights, string> = {
  anyone: "anyone",
  author: "the author, or write access",
  write: "write access",
  "sign-off": "sign-off rights",
};

const rowOf = ([name, command]: [string, Command]) =>
  `| ${code(`/converge ${name} ${command.usage}`)} | ${command.who ?? who[command.rights]} | ${cell(command.help)} |`;

export const help: Command<undefined> = {
  usage: "",
  help: "List the commands.",
  rights: "anyone",
  parse: noArguments,
  reply: (table) =>
    [
      "| Command | Who may use it | What it does |",
      "|---|---|---|",
      ...Object.entries(table).map(rowOf),
      "",
      `Sign-off rights: ${whoMaySignOff}.`,
    ].join("\n"),
};

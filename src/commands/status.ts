import { noArguments, type Command } from "./command.js";

/** Needs no handler, as every run updates the status. take.ts notices it, and the run then starts no slow work. */
export const status: Command<undefined> = {
  usage: "",
  help: "Update the summary and the status now. No model is called.",
  rights: "author",
  parse: noArguments,
};

import { noArguments, type Command } from "./command.js";

/** Every run refreshes. One that was asked for nothing else also starts no slow work. */
export const status: Command<undefined> = {
  usage: "",
  help: "Update the summary and the status now. No model is called.",
  rights: "author",
  parse: noArguments,
};

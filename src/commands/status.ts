import { noArguments, type Command } from "./command.js";

/** Every run refreshes. One that was asked for nothing else also starts no slow work. */
export const status: Command<undefined> = {
  usage: "",
  help: "Refresh, with no model call.",
  rights: "author",
  parse: noArguments,
};

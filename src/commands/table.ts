import { approve } from "./approve.js";
import type { Command } from "./command.js";
import { dismiss } from "./dismiss.js";
import { explain } from "./explain.js";
import { fix } from "./fix.js";
import { help } from "./help.js";
import { hold } from "./hold.js";
import { release } from "./release.js";
import { review } from "./review.js";
import { run } from "./run.js";
import { select } from "./select.js";
import { status } from "./status.js";
/** Every comment command, by the word after `/converge`. Parsing, help, rights and dispatch follow from its entry. */
export const commands: Record<string, Command> = {
  "": run,
  status,
  review,
  fix,
  select,
  explain,
  dismiss,
  approve,
  hold,
  release,
  help,
};

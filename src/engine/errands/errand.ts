import type { Command } from "../../core/command.js";
import type { Ledger } from "../../core/ledger.js";
import type { Reply } from "../../core/plan.js";
import type { Report } from "../../core/report.js";
import type { Budget } from "../../models/types.js";
import type { Order } from "../orders.js";
import type { Examination } from "../examine.js";
import type { Look } from "../look.js";
import type { PullWorld } from "../world.js";

/** A command that needs the models, whose rights have been checked. */
export interface Errand<Verb extends Command["verb"]> {
  order: Order<Command & { verb: Verb }>;
  seen: Look;
  report: Report;
  examination: Examination;
  budget: Budget;
  world: PullWorld;
}

/** To refuse, throw a ConvergeError: its message is the reply. */
export interface ErrandResult {
  /** Markdown that is already inert. It goes where the command was given, unless it names a thread or is a review. */
  answer?: Omit<Reply, "key">;
  learned?: Partial<Pick<Ledger, "lessons" | "repair">>;
}

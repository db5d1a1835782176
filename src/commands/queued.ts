import type { Reply } from "../core/plan.js";
import { ConvergeError } from "../core/errors.js";
import { allPosts } from "../core/snapshot.js";
import type { PullGateInput } from "../gate/input.js";
import { judge } from "../gate/judge.js";
import { describeError, isRetryable } from "../github/errors.js";
import { repliedTo } from "../ledger/marks.js";
import { inline } from "../text/escape.js";
import type { Command, RunContext, RunResult } from "./command.js";
import { invocationsIn, replyTo, type Invocation } from "./invocations.js";

export type QueuedCommand = Invocation & { command: Command; args: unknown; tries: number };

/** The commands in the ledger's queue that are still to be done, in order. */
export function queuedCommandsOf(input: PullGateInput): QueuedCommand[] {
  const { snapshot, ledger } = input;
  if (ledger.queuedCommands.length === 0) return [];
  const invocations = allPosts(snapshot).flatMap(invocationsIn);
  const answered = repliedTo(snapshot);
  return ledger.queuedCommands.flatMap(({ key, tries }) => {
    const invocation = invocations.find((each) => each.key === key);
    if (!invocation?.command?.run || answered.has(key)) return [];
    return invocation.command.isWanted?.(input) === false ? [] : { ...invocation, tries };
  });
}

/** A failure that a later try would meet too becomes the reply. */
export async function runQueued(
  { key, post, command, args, tries }: QueuedCommand,
  context: Omit<RunContext, "key" | "post" | "report">,
): Promise<{ reply?: Reply } & Pick<RunResult, "learned">> {
  const { state, scanResult, deps } = context;
  const reply = (body: string) => replyTo({ key, post }, state.snapshot, scanResult.redact(body));
  if (tries >= 2) return { reply: reply("That command was cut short twice. Give it again to retry.") };
  try {
    const { answer, learned } =
      (await command.run?.(args, { ...context, key, post, report: judge(state).report })) ?? {};
    return { reply: answer && { ...reply(""), ...answer, body: scanResult.redact(answer.body) }, learned };
  } catch (error) {
    if (isRetryable(error) || deps.signal?.aborted) throw error;
    if (!(error instanceof ConvergeError)) deps.warn(describeError(error));
    return { reply: reply(inline(scanResult.redact(describeError(error)))) };
  }
}

import type { Config } from "../config/schema.js";
import type { Sandbox } from "../core/sandbox.js";
import { runCommands, type CommandResult } from "../oracles/commands.js";
import type { Scrub } from "../oracles/secrets/redact.js";
import type { Confinement } from "./types.js";

/** How many failures a runner's last summary counts. This only ranks the rounds: the exit code alone verifies. */
export function failureCount({ output }: CommandResult): number | undefined {
  const summaries = [...output.matchAll(/\b(\d+) (?:failed|failing|errors?)\b|(?:^[#ℹ] fail |\bfailures=)(\d+)/gm)];
  const last = summaries.findLast((match) => Number(match[1] ?? match[2]) > 0);
  return last && Number(last[1] ?? last[2]);
}

const noNetwork =
  /\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|UnknownHostException)\b|network is unreachable|connection refused|failure in name resolution|could ?n[o']t resolve host|name or service not known|nodename nor servname|no such host/i;

export const missesNetwork = (result: CommandResult, other?: CommandResult): boolean =>
  noNetwork.test(result.output) && !noNetwork.test(other?.output ?? "");

export const flakyCommand = (name: string): string =>
  `The ${name} command is flaky: it failed, and then passed on the same code. Make it reliable first.`;

function differenceOf(inside: CommandResult, outside: CommandResult): string | undefined {
  const { name } = inside;
  if (inside.passed) return outside.passed ? undefined : `${flakyCommand(name)} It passed in the sandbox.`;
  const cannot = "so it cannot verify a fix";
  if (missesNetwork(inside, outside))
    return `The ${name} command needs the network, which the sandbox for fixes does not have, ${cannot}. Have it leave out what needs one.`;
  const isWorse = outside.passed || (failureCount(inside) ?? 0) > (failureCount(outside) ?? Infinity);
  if (!isWorse) return undefined;
  return `The ${name} command does worse in the sandbox for fixes than outside it, ${cannot}. It is flaky, or needs the network or a file outside the project.`;
}

/**
 * Candidates are a model's code, so they run confined or not at all. The results that they are compared with must come
 * from the same place, or the sandbox's limits would count against them. `known` are the results outside it.
 */
export async function confine(
  given: Sandbox | undefined,
  { config, scrub, known }: { config: Config; scrub: Scrub; known?: CommandResult[] },
): Promise<Confinement & { baseline: CommandResult[] }> {
  const whyNotRun = await given?.whyCannotConfine();
  if (!given || whyNotRun) return { sandbox: undefined, whyNotRun, differences: {}, baseline: [] };

  const sandbox: Sandbox = { ...given, run: (...args) => given.runConfined(...args) };
  const baseline = await runCommands(sandbox, config, scrub);
  const outside =
    known ?? (baseline.every(({ passed }) => passed) ? baseline : await runCommands(given, config, scrub));
  const differences = baseline.map((inside, at) => [inside.name, differenceOf(inside, outside[at] ?? inside)] as const);
  return { sandbox, baseline, differences: Object.fromEntries(differences) };
}

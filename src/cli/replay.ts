import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { ConvergeError, messageOf } from "../core/errors.js";
import { replayAll } from "../engine/local/replay.js";
import { lastCommits, namedCommits, openRepository, resolveRange, type PastCommit } from "../git/branch.js";
import { renderReplay, replayLine } from "../report/replay.js";
import { plural } from "../text/words.js";
import { warn, withDeps } from "./terminal.js";

interface ReplayOptions {
  last?: number;
  commits?: string;
  json?: boolean;
}

const usualCount = 100;

/** The first word of each line, so that the output of `git log --oneline` will do. */
async function refsIn(path: string): Promise<string[]> {
  const text = await readFile(path, "utf8").catch((error: unknown) => {
    throw new ConvergeError(`The --commits file cannot be read (${messageOf(error)}). Check its path.`);
  });
  if (text.includes("\0")) throw new ConvergeError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  const refs = text.split(/[\r\n]/).flatMap((line) => /^[^#\s]\S*/.exec(line.trim()) ?? []);
  if (refs.length === 0) throw new ConvergeError(`${path} names no commit. Give one commit per line.`);
  return refs;
}

async function commitsFor(dir: string, { last, commits }: ReplayOptions): Promise<PastCommit[]> {
  if (commits !== undefined) {
    if (last !== undefined) throw new ConvergeError("Give --last or --commits, not both.");
    return namedCommits(dir, await refsIn(resolve(dir, commits)));
  }
  const count = last ?? usualCount;
  if (!Number.isSafeInteger(count) || count < 1) throw new ConvergeError("--last takes a whole number, 1 or more.");
  return lastCommits(dir, count);
}

const hasBase = (commit: PastCommit): commit is Required<PastCommit> => commit.base !== undefined;

/** Exits with 0 whatever the verdicts were: they are history. */
export async function replayCommand(dir: string, options: ReplayOptions): Promise<number> {
  const repository = await openRepository(dir);
  const listed = await commitsFor(dir, options);
  const commits = listed.filter(hasBase);
  if (commits.length < listed.length) {
    const cutOff = plural(listed.length - commits.length, "commit");
    const message = `This shallow clone lacks the parent of ${cutOff}. Run git fetch --unshallow.`;
    if (commits.length === 0) throw new ConvergeError(message);
    warn(`${message} Replaying the rest.`);
  }

  // Today's rules, uncommitted edits included, so that a config can be tried before it is merged.
  const { head: rules, tooLarge } = await resolveRange(repository, { base: "HEAD" });
  if (tooLarge) warn("The uncommitted work is too large to read, so the rules are those of the last commit.");
  const replays = await withDeps((deps) => replayAll(repository, commits, rules, deps));
  console.log(options.json ? replays.map(({ report }) => replayLine(report)).join("\n") : renderReplay(replays));
  return 0;
}

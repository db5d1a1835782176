import { parseDiff, parseHunks } from "../core/diff.js";
import { ConvergeError } from "../core/errors.js";
import { limits } from "../core/limits.js";
import { hasPatch, modes, needsPlacement, type ListedFile } from "../core/listing.js";
import { gitBytes } from "./git.js";
import { binaryAmong, describeBlobs } from "./objects.js";

/** A change that is too large to hold in memory. */
export class TooLarge extends ConvergeError {
  constructor(readonly size: { files: number; lines: number }) {
    super(`It is over ${limits.changeBytes / 1e6} MB, more than Converge reads. Split it, or sign it off unread.`);
  }
}

/** The same diff whatever the user's git config says. */
const flags = [
  "-r",
  "--find-renames",
  "--submodule=short",
  "--ignore-submodules=none",
  "--no-ext-diff",
  "--no-textconv",
];
const patchFlags = ["--patch", "--unified=3", "--diff-algorithm=myers", "--indent-heuristic", "--no-color"];

/** git calls a file over the threshold binary, and does not read it. */
export const diffConfig = {
  "core.bigFileThreshold": limits.fileBytes,
  "diff.suppressBlankEmpty": false,
  "diff.renameLimit": 1000,
};

export function parseNumstat(numstat: string): TooLarge["size"] {
  const counts = [...numstat.matchAll(/^(\d+|-)\t(\d+|-)\t/gm)];
  return { files: counts.length, lines: counts.reduce((sum, [, a, b]) => sum + (Number(a) + Number(b) || 0), 0) };
}

/** `input` names commits, each with the parent to diff it against, where `args` names no two trees. */
async function diffTree(dir: string, args: string[], input?: string): Promise<string> {
  const run = (format: string[], firstBytes?: number) =>
    gitBytes(dir, ["diff-tree", ...flags, ...format, ...args, "--"], { config: diffConfig, input, firstBytes });
  // A line takes two bytes or more, so most patches are too short to need counting.
  const short = await run(["--raw", ...patchFlags], 2 * limits.changedLines);
  if (short.length < 2 * limits.changedLines) return short.toString();

  const size = parseNumstat(String(await run(["--numstat"])));
  // History may add a line and take it out again.
  if (size.lines > limits.changedLines * (input ? 2 : 1)) throw new TooLarge(size);
  const patch = await run(["--raw", ...patchFlags], limits.changeBytes);
  if (patch.length === limits.changeBytes) throw new TooLarge(size);
  return patch.toString();
}

/** The raw records give modes and ids, and the patches follow in the same order. */
function parseListing(text: string): ListedFile[] {
  const [raw = ""] = text.split("\ndiff --git ", 1);
  const records = [...raw.matchAll(/(?<=^|\n):(\d+) (\d+) (\w+) (\w+) /g)];
  const patches = parseDiff(text);
  if (patches.length !== records.length) throw new ConvergeError("git's diff does not match its list of files.");
  const entry = (mode = "0", oid = "") => (Number(mode) ? { oid, mode: parseInt(mode, 8), size: 0 } : undefined);
  return patches.map((patch, index) => {
    const [, oldMode, newMode, oldId, newId] = records[index] ?? [];
    return { ...patch, before: entry(oldMode, oldId), after: entry(newMode, newId) };
  });
}

export const diffTrees = async (dir: string, base: string, head: string): Promise<ListedFile[]> =>
  parseListing(await diffTree(dir, [base, head]));

/** Each commit's files by its sha, against the given parent. */
export async function diffCommits(
  dir: string,
  commits: { sha: string; parent?: string }[],
): Promise<Map<string, ListedFile[]>> {
  if (commits.length === 0) return new Map();
  const input = commits.map(({ sha, parent }) => (parent ? `${sha} ${parent}\n` : `${sha}\n`)).join("");
  const entries = (await diffTree(dir, ["--stdin", "--root"], input)).split(/(?<=\n)(?=[0-9a-f]{40,64}\n)/);
  return new Map(entries.map((entry) => [entry.slice(0, entry.indexOf("\n")), parseListing(entry)]));
}

/** Sets `size` and `isBinary` where a file may be read. Attributes can mislead git, so the content decides. */
export async function addBlobDetails(dir: string, files: ListedFile[]): Promise<void> {
  const entriesOf = (some: ListedFile[]) =>
    some
      .flatMap(({ before, after }) => [before ?? [], after ?? []].flat())
      .filter(({ mode }) => mode !== modes.submodule);
  const entries = entriesOf(files.filter((file) => !hasPatch(file) || needsPlacement(file)));
  const oids = entries.map(({ oid }) => oid);
  const blobs = await describeBlobs(dir, oids);
  for (const entry of entries) entry.size = blobs.get(entry.oid)?.size ?? Infinity;

  const unpatched = files.filter((file) => !hasPatch(file) && file.before?.oid !== file.after?.oid);
  const binary = await binaryAmong(dir, entriesOf(unpatched));
  for (const entry of entries) entry.isBinary = binary.has(entry.oid);
  for (const file of unpatched) file.hunks = await smallEdit(dir, file);
}

/** GitHub gives the patch for a small edit of a text file that is too large to read whole. */
async function smallEdit(dir: string, { before, after }: ListedFile): Promise<ListedFile["hunks"]> {
  if (!before || !after || before.isBinary || after.isBinary) return [];
  const size = Math.max(before.size, after.size);
  if (size <= limits.fileBytes || size > limits.changeBytes) return [];
  const args = ["diff", ...patchFlags, "--no-ext-diff", "--no-textconv", "--text", before.oid, after.oid];
  const firstBytes = 500_000;
  const patch = await gitBytes(dir, args, { config: diffConfig, firstBytes });
  return patch.length < firstBytes ? parseHunks(patch.toString()) : [];
}

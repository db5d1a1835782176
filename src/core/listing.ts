import { setImmediate } from "node:timers/promises";
import { changedFile, type Change, type ChangedFile, type FileFacts, type Hunk } from "./change.js";
import { countNewlines, diffLargeTexts, rewrite, type FilePatch } from "./diff.js";
import type { Text } from "./encoding.js";
import { limits } from "./limits.js";
import { isAtEdge, placementOf } from "./placement.js";

/** A file as one commit has it. */
export interface Entry {
  oid: string;
  mode: number;
  size: number;
  /** Known to be no text, so not worth loading. */
  isBinary?: boolean;
}

/** A changed file as git or GitHub lists it. Where it came with no patch, `hunks` is empty. */
export interface ListedFile extends FilePatch {
  before?: Entry;
  after?: Entry;
  /** In a merge, which is listed against one parent: the file in each of the others. */
  others?: Entry[];
}

export interface Listing {
  head: string;
  files: ListedFile[];
  steps: { sha: string; files: ListedFile[]; isMerge?: boolean }[];
}

/** By object id. A binary file is there with no text; one that could not be loaded is not there. */
export type Contents = Map<string, Text | undefined>;

export const modes = { regular: 0o100644, executable: 0o100755, symlink: 0o120000, submodule: 0o160000 };

/** The executable bit means nothing on prose, so a change to the docs need not ask for it. */
export const isProse = (path: string): boolean => /\.(md|mdx|markdown|rst|adoc|txt)$/i.test(path);

/** git can be told to diff a binary file as text. Its content then decides, as for a file with no patch. */
export const hasPatch = ({ hunks }: FilePatch): boolean =>
  hunks.length > 0 && !hunks.some(({ lines }) => lines.some((line) => line.includes("\0")));

export const needsPlacement = (file: FilePatch): boolean => !file.hunks.every(isAtEdge);

const shownOf = ({ status, before, after }: ListedFile) => (status === "removed" ? before : after);

const isUnchanged = ({ before, after }: ListedFile) => before !== undefined && before.oid === after?.oid;

/** Turns a listing into changed files. It is the same for git and GitHub, so that both give the same keys. */
export async function completeListing(
  listing: Listing,
  load: (entries: Entry[]) => Promise<Contents>,
): Promise<Pick<Change, "files" | "steps">> {
  const ownSteps = listing.steps.map((step) => (step.isMerge ? { ...step, files: step.files.filter(isOwn) } : step));
  const contents = await load(entriesToLoad({ ...listing, steps: ownSteps }));
  const factsOf = factsFrom(contents);
  // What could not be looked up cannot be shown to be the same after a push.
  const blobOf = (file: ListedFile) => shownOf(file)?.oid ?? listing.head;

  const files: ChangedFile[] = [];
  for (const file of listing.files) {
    const facts = { ...(await factsOf(file)), type: typeOf(file) };
    const blob = blobOf(file);
    const extra = [...modeChange(file), ...placement(facts, blob, contents)];
    // A server answers webhooks between one large file and the next.
    await setImmediate();
    files.push(changedFile(facts, blob, extra));
  }

  const steps: Change["steps"] = [];
  for (const { sha, files: listed, isMerge } of ownSteps) {
    const own: ChangedFile[] = [];
    for (const file of listed) {
      const facts = await factsOf(file);
      const theirs = file.others?.flatMap(({ oid }) => contents.get(oid)?.text.split("\n") ?? []);
      const hunks = isMerge ? ownLines(facts.hunks, new Set(theirs)) : facts.hunks;
      await setImmediate();
      if (!isMerge || hunks.length > 0 || facts.opaque) own.push(changedFile({ ...facts, hunks }, blobOf(file)));
    }
    if (!isMerge || own.length > 0) steps.push({ sha, files: own });
  }
  return { files, steps };
}

/** What cannot be scanned without its content comes first, as far as `limits.changeBytes` goes. */
function entriesToLoad({ files, steps }: Listing): Entry[] {
  const all = [...files, ...steps.flatMap((step) => step.files)];
  const unpatched = all.filter((file) => !hasPatch(file) && !isUnchanged(file) && !shownOf(file)?.isBinary);
  const wanted = [
    ...unpatched.flatMap(({ before, after }) => [after, before]),
    ...all.flatMap(({ others = [] }) => others),
    ...files.filter(needsPlacement).map(({ after }) => after),
  ];
  const chosen = new Map<string, Entry>();
  let bytes = 0;
  for (const entry of wanted) {
    if (!entry || entry.isBinary || entry.mode === modes.submodule || chosen.has(entry.oid)) continue;
    if (entry.size > limits.fileBytes || bytes + entry.size > limits.changeBytes) continue;
    bytes += entry.size;
    chosen.set(entry.oid, entry);
  }
  return [...chosen.values()];
}

/** Diffs the files that came with no patch, as far as `limits.changedLines` goes for the change and again for its history. */
function factsFrom(contents: Contents): (file: ListedFile) => Promise<FileFacts> {
  let linesLeft = 2 * limits.changedLines;
  const textOf = (entry?: Entry): Text | undefined =>
    entry?.mode === modes.submodule ? { text: `Subproject commit ${entry.oid}\n` } : entry && contents.get(entry.oid);

  return async (file) => {
    const { path, previousPath, status } = file;
    const place = { path, previousPath, status };
    if (hasPatch(file) || isUnchanged(file)) return { ...place, hunks: file.hunks };
    const entry = shownOf(file);
    const shown = textOf(entry);
    if (!shown) {
      const isBinary = entry && (entry.isBinary || contents.has(entry.oid));
      return { ...place, hunks: [], opaque: isBinary ? "binary" : "too-large" };
    }

    const [before, after] = [textOf(file.before), textOf(file.after)];
    const [from, to] = [before?.text ?? "", after?.text ?? ""];
    if (Math.abs(countNewlines(to) - countNewlines(from)) > Math.min(linesLeft, limits.changedLines))
      return { ...place, hunks: [], opaque: "too-large" };
    // Saving a file in another encoding changes every line of it.
    const hunks = before?.encoding === after?.encoding ? await diffLargeTexts(from, to) : rewrite(from, to);
    const lines = hunks.reduce((sum, hunk) => sum + hunk.lines.length, 0);
    if (lines > linesLeft) return { ...place, hunks: [], opaque: "too-large" };
    linesLeft -= lines;
    return { ...place, hunks, encoding: shown.encoding };
  };
}

function typeOf({ after }: ListedFile): ChangedFile["type"] {
  return after?.mode === modes.symlink ? "symlink" : after?.mode === modes.submodule ? "submodule" : undefined;
}

/** Nothing for a regular file that keeps its mode, or is added with the usual one. */
function modeChange(file: ListedFile): unknown[] {
  const [before, after] = [file.before, file.after].map((entry) =>
    !entry || (entry.mode === modes.executable && isProse(file.path)) ? modes.regular : entry.mode,
  );
  return file.after && (before !== after || typeOf(file)) ? [{ modes: [before, after] }] : [];
}

/** Where the place of a hunk cannot be told, the whole content stands in: any move then changes the key. */
function placement(facts: FileFacts, blob: string, contents: Contents): unknown[] {
  if (!needsPlacement(facts)) return [];
  const head = contents.get(blob);
  return (head && placementOf(facts.hunks, head.text)) ?? [blob];
}

/** The hunks of a merge in which only the lines that no other parent has count as added. */
function ownLines(hunks: Hunk[], theirs: Set<string>): Hunk[] {
  return hunks.flatMap((hunk) => {
    const lines = hunk.lines
      .filter((line) => !line.startsWith("-") && !line.startsWith("\\"))
      .map((line) => (theirs.has(line.slice(1)) ? ` ${line.slice(1)}` : line));
    const added = lines.filter((line) => line.startsWith("+")).length;
    return added > 0 ? [{ ...hunk, oldLines: lines.length - added, lines }] : [];
  });
}

/** Whether a merge has content here that is not simply another parent's. */
const isOwn = ({ status, after, others = [] }: ListedFile): boolean =>
  status !== "removed" && !others.some(({ oid }) => oid === after?.oid);

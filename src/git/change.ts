import { changedFile, type Change, type ChangedFile, type Commit } from "../core/change.js";
import { diffTexts, parseDiff } from "../core/diff.js";
import { git } from "./git.js";
import { readTexts } from "./reader.js";

/** The same diff whatever the user's git config says. */
const diffFlags = [
  "--patch",
  "--unified=3",
  "--inter-hunk-context=0",
  "--find-renames",
  "--full-index",
  "--diff-algorithm=myers",
  "--src-prefix=a/",
  "--dst-prefix=b/",
  "--submodule=short",
  "--ignore-submodules=none",
  "--no-relative",
  "--no-color",
  "--no-ext-diff",
  "--no-textconv",
];

export async function readChange(dir: string, base: string, head: string): Promise<Change> {
  const [files, commits] = await Promise.all([readFiles(dir, base, head), readCommits(dir, base, head)]);
  return { files, commits, steps: commits.length > 1 ? await readSteps(dir, base, head) : [], gaps: [] };
}

async function readFiles(dir: string, base: string, head: string): Promise<ChangedFile[]> {
  const files = parseDiff(await git(dir, ["diff", ...diffFlags, base, head, "--"]));

  // A change can mark its own text files as binary in .gitattributes, so the content decides.
  const sides = (file: ChangedFile) => [`${base}:${file.previousPath ?? file.path}`, `${head}:${file.path}`] as const;
  const texts = await readTexts(dir, files.filter((file) => file.opaque).flatMap(sides));
  return files.map((file) => {
    const [before, after] = sides(file).map((name) => texts.get(name));
    if (!file.opaque || (file.status === "removed" ? before : after) === undefined) return file;
    return changedFile({ ...file, opaque: undefined, hunks: diffTexts(before ?? "", after ?? "") });
  });
}

async function readCommits(dir: string, base: string, head: string): Promise<Commit[]> {
  const log = await git(dir, [
    "log",
    "--reverse",
    "--no-show-signature",
    "-z",
    "--format=%H%n%an%n%ae%n%B",
    head,
    `^${base}`,
    "--",
  ]);
  return log
    .split("\0")
    .filter(Boolean)
    .map((entry) => {
      const [sha = "", name = "", email = "", ...message] = entry.split("\n");
      return { sha, message: message.join("\n").trim(), author: { name, email } };
    });
}

async function readSteps(dir: string, base: string, head: string): Promise<Change["steps"]> {
  const args = ["log", "--reverse", "--no-merges", "--no-show-signature", "--format=commit %H", ...diffFlags];
  const log = await git(dir, [...args, head, `^${base}`, "--"]);
  return log
    .split(/(?<=^|\n)commit (?=[0-9a-f]{40})/)
    .filter(Boolean)
    .map((entry) => ({ sha: entry.slice(0, entry.indexOf("\n")), files: parseDiff(entry) }));
}

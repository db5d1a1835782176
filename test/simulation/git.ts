import { createHash } from "node:crypto";
import { total } from "../support/github/diff.js";
import { EMPTY_TREE, sharedGit } from "../support/github/git.js";
import { lazy } from "../support/github/published.js";

const real = lazy(sharedGit);
const sha1 = (text) => createHash("sha1").update(text).digest("hex");
const same = (a, b) => a?.sha === b?.sha && a?.mode === b?.mode;
const pathsIn = (...trees) => [...new Set(trees.flatMap(Object.keys))].sort();

const once =
  (compute, known = new Map()) =>
  (base, head) =>
    (known.has(base + head) ? known : known.set(base + head, compute(base, head))).get(base + head);

const commitOf = (files) => real().write({ parents: [], files, message: "File", name: "A", email: "a@example.com" });

/** A real commit that holds nothing but this file. */
const holding = (path, file) => commitOf(file && { [path]: file });

/**
 * The local GitHub's object store, in memory: starting git for each commit would take most of a seed's time. Each
 * file's patch still comes from git, once for all seeds. It knows no renames, and merges whole files.
 */
export function memoryGit() {
  const [commits, listings, blobs] = [new Map(), new Map(), new Map()];
  const contents = new Map([[EMPTY_TREE, {}]]);
  const filesAt = (sha) => contents.get(commits.get(sha)?.tree ?? sha);

  function blobOf(file) {
    const { content, mode = "100644" } = typeof file === "string" ? { content: file } : file;
    const size = Buffer.byteLength(content);
    const sha = sha1(`blob ${size}\0${content}`);
    blobs.set(sha, Buffer.from(content));
    return { type: "blob", sha, size, mode, content };
  }

  function treeOf(files) {
    const paths = pathsIn(files).filter((path) => files[path]);
    const listing = [...new Set(paths.map((path) => path.split("/")[0]))].map((name) => {
      if (files[name]) return { ...files[name], content: undefined, path: name };
      const inside = paths.filter((path) => path.startsWith(`${name}/`));
      const sha = treeOf(Object.fromEntries(inside.map((path) => [path.slice(name.length + 1), files[path]])));
      return { type: "tree", mode: "040000", sha, path: name };
    });
    const sha = sha1(JSON.stringify(listing));
    listings.set(sha, listing);
    contents.set(sha, files);
    return sha;
  }

  function write({ parents, tree = parents[0] ?? EMPTY_TREE, files = {}, message, name, email, time }) {
    const changed = Object.entries(files).map(([path, file]) => [path, file === null ? undefined : blobOf(file)]);
    const sha = sha1(`commit ${commits.size}`);
    const root = treeOf({ ...filesAt(tree), ...Object.fromEntries(changed) });
    const commit = { sha, tree: root, parents, message, name, email, date: new Date(time).toISOString() };
    commits.set(sha, { ...commit, ancestry: [...new Set([...parents.flatMap(ancestry), sha])] });
    return sha;
  }

  /** Oldest first. */
  const ancestry = (sha) => commits.get(sha).ancestry;
  const mergeBase = (base, head) => ancestry(head).findLast((sha) => ancestry(base).includes(sha));
  const between = (base, head) =>
    ancestry(head).flatMap((sha) => (ancestry(base).includes(sha) ? [] : commits.get(sha)));

  function entries(tree, ...flags) {
    const within = ({ path, sha }) => entries(sha, "-r").map((child) => ({ ...child, path: `${path}/${child.path}` }));
    return listings.get(tree)?.flatMap((at) => (flags.includes("-r") && at.type === "tree" ? [at, ...within(at)] : at));
  }

  const entry = (sha, path) =>
    path
      .split("/")
      .filter(Boolean)
      .reduce((at, name) => listings.get(at?.sha)?.find((child) => child.path === name), {
        type: "tree",
        sha: commits.get(sha).tree,
      });

  function diff(base, head) {
    const [before, after] = [filesAt(base), filesAt(head)];
    const parts = pathsIn(before, after)
      .filter((path) => !same(before[path], after[path]))
      .map((path) => real().diff(holding(path, before[path]), holding(path, after[path])));
    return { text: parts.map(({ text }) => text).join(""), files: parts.flatMap(({ files }) => files) };
  }

  function mail({ sha, parents, name, email, message }) {
    const { text, files } = diff(parents[0], sha);
    const [added, removed] = [total(files, "additions"), total(files, "deletions")];
    const totals = ` ${files.length} files changed, ${added} insertions(+), ${removed} deletions(-)`;
    const header = `From ${sha} Mon Sep 17 00:00:00 2001\nFrom: ${name} <${email}>\nSubject: [PATCH] ${message}`;
    return text && parents.length === 1 ? `${header}\n\n---\n${totals}\n\n${text}` : [];
  }

  function merge(base, head) {
    const [common, ours, theirs] = [mergeBase(base, head), base, head].map(filesAt);
    const changed = pathsIn(common, theirs).filter((path) => !same(common[path], theirs[path]));
    if (changed.some((path) => !same(common[path], ours[path]) && !same(ours[path], theirs[path]))) return undefined;
    return treeOf({ ...ours, ...Object.fromEntries(changed.map((path) => [path, theirs[path]])) });
  }

  const inRealGit = (sha) => real().entry(holding("file", blobs.get(sha).toString()), "file").sha;
  return {
    ...{ write, entries, entry, mergeBase, between, diff: once(diff), merge: once(merge) },
    commit: (sha) => commits.get(sha),
    blob: (sha) => blobs.get(sha),
    history: (head, count) =>
      ancestry(head)
        .reverse()
        .slice(0, count)
        .map((sha) => commits.get(sha)),
    patches: (base, head) => between(base, head).flatMap(mail).join("\n"),
    archive: (sha, prefix) => real().archive(commitOf(filesAt(sha)), prefix),
    blobDiff: (before, after) => real().blobDiff(inRealGit(before), inRealGit(after)),
  };
}

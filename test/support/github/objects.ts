import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";

const sortKey = ({ path, type }) => Buffer.from(type === "tree" ? `${path}/` : path);
const pathOf = (dir, sha) => join(dir, "objects", sha.slice(0, 2), sha.slice(2));

/** The content of a blob that has a file of its own in the bare repository `dir`. */
export function readBlob(dir, sha) {
  const object = existsSync(pathOf(dir, sha)) && inflateSync(readFileSync(pathOf(dir, sha)));
  return object && object.indexOf("blob ") === 0 ? object.subarray(object.indexOf(0) + 1) : undefined;
}

/**
 * Writes commits straight into the bare repository `dir`, since starting git for each would take most of a test's time.
 * `list(tree)` gives a tree's entries, and `listings` gets those of each new tree.
 */
export function commitWriter(dir, list, listings) {
  function store(type, content) {
    const object = Buffer.concat([Buffer.from(`${type} ${Buffer.byteLength(content)}\0`), Buffer.from(content)]);
    const sha = createHash("sha1").update(object).digest("hex");
    const path = pathOf(dir, sha);
    if (existsSync(path)) return sha;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, deflateSync(object, { level: 1 }));
    return sha;
  }

  /** A folder that is being changed is a Map of its entries by name. */
  function opened(entry) {
    if (entry instanceof Map) return entry;
    return new Map(entry?.type === "tree" ? list(entry.sha).map((child) => [child.path, child]) : []);
  }

  function entryOf(file, old) {
    const { content, mode, submodule } = typeof file === "string" || Buffer.isBuffer(file) ? { content: file } : file;
    if (submodule) return { mode: "160000", type: "commit", sha: submodule };
    const kept = old?.mode === "100755" ? "100755" : "100644";
    return { mode: mode ?? kept, type: "blob", sha: store("blob", content), size: Buffer.byteLength(content) };
  }

  function put(folder, [name, ...rest], file) {
    if (rest.length) {
      const inner = opened(folder.get(name));
      if (file === null && !inner.size) return;
      put(inner, rest, file);
      if (inner.size) folder.set(name, inner);
      else folder.delete(name);
    } else if (file === null) folder.delete(name);
    else folder.set(name, entryOf(file, folder.get(name)));
  }

  function storeTree(folder) {
    const entries = [...folder]
      .map(([path, entry]) => ({ path, ...(entry instanceof Map ? storeTree(entry) : entry) }))
      .sort((a, b) => sortKey(a).compare(sortKey(b)));
    const records = entries.flatMap(({ mode, path, sha }) => [
      Buffer.from(`${mode.replace(/^0/, "")} ${path}\0`),
      Buffer.from(sha, "hex"),
    ]);
    const sha = store("tree", Buffer.concat(records));
    listings.set(sha, entries);
    return { mode: "040000", type: "tree", sha };
  }

  /** Each of `files` is text, a Buffer, `{ content, mode }`, `{ submodule: sha }`, or null to delete. */
  return ({ parents, tree: before, files = {}, message, name, email, time }) => {
    const root = opened(before && { type: "tree", sha: before });
    for (const [path, file] of Object.entries(files)) put(root, path.split("/"), file);
    const tree = storeTree(root).sha;
    const seconds = Math.floor(time / 1000);
    const person = `${name} <${email}> ${seconds} +0000`;
    const header = [
      `tree ${tree}`,
      ...parents.map((sha) => `parent ${sha}`),
      `author ${person}`,
      `committer ${person}`,
    ];
    const sha = store("commit", `${header.join("\n")}\n\n${message}\n`);
    return {
      sha,
      tree,
      name,
      email,
      message: message.trimEnd(),
      parents,
      date: new Date(seconds * 1000).toISOString(),
    };
  };
}

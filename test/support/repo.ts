import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gitEnv, scratchDir } from "./scratch.js";

/** A git working copy on `main`, with `files` as its first commit. In any `files`, null deletes. */
export function makeRepo(files = { "README.md": "# Widgets\n" }) {
  const dir = scratchDir("repo");
  const git = (...args) =>
    execFileSync("git", args, { cwd: dir, env: gitEnv, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 }).trimEnd();

  const read = (path) => readFileSync(join(dir, path), "utf8");

  function write(files, content?) {
    for (const [path, text] of typeof files === "string" ? [[files, content]] : Object.entries(files)) {
      const target = join(dir, path);
      mkdirSync(dirname(target), { recursive: true });
      if (text === null) rmSync(target);
      else writeFileSync(target, text);
    }
  }

  function commit(files = {}, message = "Change the widgets") {
    write(files);
    git("add", "--all");
    git("-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message", message);
    // Quicker than starting git again to ask.
    const head = read(".git/HEAD").trim();
    return head.startsWith("ref: ") ? read(`.git/${head.slice("ref: ".length)}`).trim() : head;
  }

  /** Switches to the branch, creating it at HEAD if it is new. */
  const branch = (name) => git("switch", "--quiet", ...(git("branch", "--list", name) ? [] : ["--create"]), name);

  git("init", "--quiet", "--initial-branch=main", "--template=");
  commit(files, "Initial commit");
  return { dir, git, write, commit, branch, read };
}

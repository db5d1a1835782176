import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeRepo } from "../support/repo.js";
import { gitEnv, scratchDir } from "../support/scratch.js";
import { token } from "./support.js";

const root = join(import.meta.dirname, "../..");

function copyOut(...names) {
  const dir = scratchDir("release");
  for (const name of names) cpSync(join(root, name), join(dir, name), { recursive: true });
  return dir;
}

describe("the bundle, copied away from node_modules", () => {
  const repo = makeRepo({
    "a.json": "{}\n",
    "a.py": "a = 1\n",
    "a.toml": "a = 1\n",
    "a.ts": "a();\n",
    "a.yml": "a: 1\n",
  });
  repo.commit({
    "a.json": "{\n",
    "a.py": "a =\n",
    "a.toml": "a =\n",
    "a.ts": "a(;\n",
    "a.yml": `${"a: 1\n".repeat(5000)}a: ]\n`,
    b: token(),
  });

  function review(dir) {
    const args = [join(dir, "dist/converge.js"), "review", "--base", "HEAD~", "--json"];
    const { stdout } = spawnSync(process.execPath, args, { cwd: repo.dir, env: gitEnv, encoding: "utf8" });
    const blocked = JSON.parse(stdout).findings.filter(({ blocking }) => blocking);
    return { stdout, paths: blocked.map(({ path }) => path) };
  }

  test("runs every scanner, a large file's parser, and a syntax check where oxlint is for another platform", () => {
    const dir = copyOut("dist");
    expect(review(dir).paths).toEqual(["b", "a.json", "a.py", "a.toml", "a.ts", "a.yml"]);

    const home = join(dir, "dist/linters/oxlint/dist");
    for (const name of readdirSync(home).filter((file) => file.endsWith(".node"))) rmSync(join(home, name));
    expect(review(dir).paths).toContain("a.ts");
    repo.commit({ "a.ts": "a();\n" });
    expect(JSON.parse(review(dir).stdout)).toMatchObject({ verdict: "pass", unscanned: [] });
  });
});

describe("the launcher", () => {
  const secrets = { "INPUT_GITHUB-TOKEN": "hidden", GITHUB_TOKEN: "hidden", OPENAI_API_KEY: "hidden" };
  const bundle = "console.log(process.env.GITHUB_TOKEN);";

  function launch(npm, files) {
    const dir = copyOut("launch.js", "package.json");
    for (const folder of ["bin", "dist", "scripts"]) mkdirSync(join(dir, folder));
    writeFileSync(join(dir, "bin/npm"), `#!/bin/sh\n${npm}\n`, { mode: 0o755 });
    for (const [path, text] of Object.entries(files)) writeFileSync(join(dir, path), text);
    const env = { ...secrets, PATH: `${dir}/bin:${process.env.PATH}` };
    return { dir, ...spawnSync(process.execPath, [join(dir, "launch.js")], { env, encoding: "utf8" }) };
  }

  test("runs a bundle that is there without installing anything", () => {
    expect(launch("exit 1", { "dist/action.js": bundle })).toMatchObject({ status: 0, stdout: "hidden\n" });
  });

  test("builds a missing bundle with no token, key or input in the install's environment", () => {
    const build = `import fs from "node:fs"; fs.writeFileSync("dist/action.js", ${JSON.stringify(bundle)});`;
    const { dir, stdout } = launch("env > seen", { "scripts/build.js": build });
    expect(stdout).toBe("hidden\n");
    expect(readFileSync(join(dir, "seen"), "utf8")).not.toContain("hidden");
  });

  test("says so when the install fails", () => {
    expect(launch("exit 1", {})).toMatchObject({ status: 1, stdout: expect.stringContaining("npm ci failed") });
  });
});

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Config } from "../../src/config/schema.js";
import { sandboxOf } from "../../src/sandbox/sandbox.js";
import { scrub } from "../oracles/support.js";
import { commandFindings } from "../../src/oracles/commands.js";
import { makeRepo } from "../support/repo.js";
import { root } from "../support/run.js";
import { gitEnv, scratchDir } from "../support/scratch.js";
import { brokenShop, everythingIn, token } from "./project.js";

async function inSandbox(repo, work, env = { PATH: process.env.PATH }) {
  const sandbox = sandboxOf(repo.dir, repo.git("rev-parse", "HEAD"), env);
  return work(sandbox).finally(() => sandbox.dispose());
}

const run = (repo, command, { patch = {}, seconds = 60, env } = {}) =>
  inSandbox(repo, async (sandbox) => (await sandbox.run([command], seconds, new Map(Object.entries(patch))))[0], env);

/** A killed process that nobody has reaped still has an id, so its state decides. */
const isRunning = (pid) => /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout);

async function until(holds) {
  while (!holds()) await sleep(20);
}

test("a command runs on the commit plus the patch, and nothing of it stays anywhere", async () => {
  const repo = makeRepo({ ".gitignore": "node_modules\n", "a.txt": "committed\n", "b.txt": "old\n" });
  repo.write({ "a.txt": "uncommitted\n", "node_modules/dep/index.js": "// dep\n" });
  const before = everythingIn(repo.dir);
  const litter = "touch new; mkdir node_modules/.cache; echo x > node_modules/dep/index.js; git tag made";
  const { output } = await run(repo, `cat a.txt b.txt; ${litter}; pwd`, { patch: { "b.txt": "patched\n" } });
  const [a, b, place] = output.split("\n");
  expect([a, b]).toEqual(["committed", "patched"]);
  expect(existsSync(place)).toBe(false);
  expect(everythingIn(repo.dir)).toEqual(before);
});

test("one run's patch and files are gone in the next", async () => {
  const [result] = await inSandbox(makeRepo({ "a.txt": "old\n" }), async (sandbox) => {
    await sandbox.run(["touch built"], 60, new Map([["a.txt", "new\n"]]));
    return sandbox.run(["ls; cat a.txt"], 60);
  });
  expect(result.output).toBe("a.txt\nold\n");
});

test("nested dependencies are found, and a workspace link leads to the candidate even from another package", async () => {
  const repo = makeRepo({
    ".gitignore": "node_modules\n",
    "packages/lib/index.js": "module.exports = 'user';\n",
    "packages/app/main.js": "console.log(require('lib'), require('plugin'), require('nested'));\n",
  });
  repo.write({
    "node_modules/plugin/index.js": "module.exports = require('lib');\n",
    "packages/app/node_modules/nested/index.js": "module.exports = 'nested';\n",
  });
  symlinkSync(join(repo.dir, "packages/lib"), join(repo.dir, "node_modules/lib"));
  const patch = { "packages/lib/index.js": "module.exports = 'candidate';\n" };
  expect((await run(repo, "node packages/app/main.js", { patch })).output).toBe("candidate candidate nested\n");
});

const hasPython = spawnSync("python3", ["-c", "import venv"]).status === 0;
(hasPython ? test : test.skip).each(["inside", "outside"])(
  "an editable install in a virtualenv %s the tree imports the candidate",
  async (where) => {
    const repo = makeRepo({ ".gitignore": ".venv\n", "src/shop.py": "who = 'user'\n" });
    const venv = join(where === "inside" ? repo.dir : scratchDir(), ".venv");
    execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
    const packages = join(venv, "lib", readdirSync(join(venv, "lib"))[0], "site-packages");
    writeFileSync(join(packages, "shop.pth"), `${repo.dir}/src\n`);
    writeFileSync(join(venv, "bin/check"), `#!${venv}/bin/python\nimport shop\nprint(shop.who)\n`);
    chmodSync(join(venv, "bin/check"), 0o755);
    const before = everythingIn(repo.dir);

    const env = { PATH: process.env.PATH, VIRTUAL_ENV: where === "outside" ? venv : undefined };
    const { output } = await run(repo, "check", { patch: { "src/shop.py": "who = 'candidate'\n" }, env });
    expect(output).toBe("candidate\n");
    expect(everythingIn(repo.dir)).toEqual(before);
  },
);

test("a command gets no credential, whatever its name, and not the user's home", async () => {
  const home = scratchDir();
  writeFileSync(join(home, ".npmrc"), "hush");
  const env = { PATH: process.env.PATH, HOME: home, GITHUB_TOKEN: "hush", OPENAI_API_KEY: "hush", WHATEVER: "hush" };
  const { output } = await run(makeRepo(), "env; cat ~/.npmrc; git config --list", { env });
  expect(output).toContain("CI=true");
  expect(output).not.toContain("hush");
});

test.each([
  ["runs out of time", "sleep 600 & echo $!; wait", "did not finish in 1 s"],
  ["ends", "sleep 600 & echo $!", "exited with 0"],
])("when a command %s, its children end too", async (_, command, ending) => {
  const result = await run(makeRepo(), command, { seconds: 1 });
  expect(result.ending).toBe(ending);
  await until(() => !isRunning(result.output.trim()));
});

(process.platform === "linux" ? test : test.skip).each([
  ["leaves its process group", "cd /; setsid"],
  ["also clears its variables", "setsid env -i"],
])("a daemon that %s serves the next command, and ends with the run", async (_, start) => {
  const commands = [
    `${start} sh -c 'echo $$; exec sleep 600' > "$HOME/pid" 2>&1 & until [ -s "$HOME/pid" ]; do sleep 0.02; done`,
    "kill -0 $(cat ~/pid) && cat ~/pid",
  ];
  await inSandbox(makeRepo(), async (sandbox) => {
    const [, { passed, output }] = await sandbox.run(commands, 60);
    expect(passed).toBe(true);
    await until(() => !isRunning(output.trim()));
  });
});

test("a huge last line hides neither its own ends nor the lines before it", async () => {
  const script = `console.log("the cause"); console.log("start " + "x ".repeat(500000) + "${token} end"); process.exitCode = 1;`;
  const config = Config.parse({ commands: { test: "node fail.js" } });
  const [{ detail }] = await inSandbox(makeRepo({ "fail.js": script }), (sandbox) =>
    commandFindings(sandbox, config, scrub),
  );
  expect(detail).toMatch(/the cause\nstart x .* x \[redacted\] end\n/);
});

test("a flood of output keeps only its end, in whole lines", async () => {
  const { output } = await run(makeRepo(), "yes 0123456 | head -n 500000; echo last");
  expect(output.length).toBeLessThanOrEqual(64_000);
  expect(output).toMatch(/^0123456\n[^]*\nlast\n$/);
});

test.each([
  "../victim",
  "an absolute path",
  ".git/config",
  ".GIT/config",
  "a/../.git/HEAD",
  "link",
  "door/victim",
  "inner/HEAD",
])("a patch cannot write %s", async (path) => {
  const outside = scratchDir();
  writeFileSync(join(outside, "victim"), "safe");
  const repo = makeRepo();
  symlinkSync(join(outside, "victim"), join(repo.dir, "link"));
  symlinkSync(outside, join(repo.dir, "door"));
  symlinkSync(".git", join(repo.dir, "inner"));
  repo.commit();
  const target = path === "an absolute path" ? join(outside, "victim") : path;
  await expect(run(repo, "true", { patch: { [target]: "hit" } })).rejects.toThrow("not a regular file inside");
  expect(readFileSync(join(outside, "victim"), "utf8")).toBe("safe");
});

test("a failed command is a blocking finding with a short, redacted tail", async () => {
  const repo = makeRepo({ "fail.sh": `seq 5000; echo "token ${token}"; exit 3\n` });
  const config = Config.parse({ commands: { compile: "true", test: "sh fail.sh" } });
  const findings = await inSandbox(repo, (sandbox) => commandFindings(sandbox, config, scrub));
  expect(findings).toMatchObject([{ blocking: true, title: "The test command `sh fail.sh` exited with 3" }]);
  expect(findings[0].detail).toContain("5000\ntoken [redacted]");
  expect(findings[0].detail.length).toBeLessThan(1600);
});

test.each(["SIGINT", "SIGTERM"])("%s ends the command and leaves nothing behind", async (signal) => {
  const outside = scratchDir();
  const [pidFile, temp] = [join(outside, "pid"), join(outside, "tmp")];
  mkdirSync(temp);
  const repo = brokenShop({ config: { commands: { test: `sleep 600 & echo $! > ${pidFile}; wait` } } });
  const before = everythingIn(repo.dir);
  const env = { ...gitEnv, HOME: outside, TMPDIR: temp };
  const child = spawn(process.execPath, [join(root, "dist/converge.js"), "fix", "--apply"], { cwd: repo.dir, env });
  await until(() => existsSync(pidFile) && readFileSync(pidFile, "utf8"));

  child.kill(signal);
  expect(await once(child, "exit")).toEqual([null, signal]);
  await until(() => !isRunning(readFileSync(pidFile, "utf8").trim()));
  expect(readdirSync(temp)).toEqual([]);
  expect(everythingIn(repo.dir)).toEqual(before);
});

import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { probe } from "../../src/sandbox/probe.js";
import { everythingIn } from "../repair/project.js";
import { makeRepo } from "../support/repo.js";
import { afterTest, gitEnv, scratchDir } from "../support/scratch.js";
import { describeWith } from "../tools.js";
import { folderOf, noSandbox, open } from "./support.js";

const withoutOverlay = { findConfiner: async (env) => ({ ...(await probe(env)), hasOverlay: false }) };
const allowed = { ...noSandbox, env: { CONVERGE_ALLOW_UNCONFINED: "true" } };

function workspace(packages = 0) {
  const repo = makeRepo({
    ".gitignore": "node_modules\n",
    "packages/lib/index.js": "module.exports = 'user';\n",
    "packages/app/main.js": "console.log(require('lib'), require('plugin'), require('nested'));\n",
  });
  repo.write({
    "node_modules/plugin/index.js": "module.exports = require('relative');\n",
    "packages/app/node_modules/nested/index.js": "module.exports = 'nested';\n",
  });
  for (let index = 0; index < packages; index++) repo.write({ [`node_modules/p${index}/index.js`]: "" });
  symlinkSync(join(repo.dir, "packages/lib"), join(repo.dir, "node_modules/lib"));
  symlinkSync("../packages/lib", join(repo.dir, "node_modules/relative"));
  return repo;
}

function testDependencies(options, packages) {
  test("links lead to the copy, caches can be written, and nothing reaches the tree or a later run", async () => {
    const repo = workspace(packages);
    const before = everythingIn(repo.dir);
    const { confined } = open(repo, options);
    const look = "node packages/app/main.js; find . $HOME $TMPDIR -name '*left*'";
    const candidate = { "packages/lib/index.js": "module.exports = 'candidate';\n" };
    expect((await confined(look, candidate)).output).toBe("candidate candidate nested\n");

    const litter = "mkdir -p node_modules/.vite && touch left ~/left $TMPDIR/left node_modules/.vite/left";
    expect(await confined([litter, "ls left node_modules/.vite/left $TMPDIR/left"])).toMatchObject({ passed: true });
    expect((await confined(look)).output).toBe("user user nested\n");

    await confined("echo 'throw 1' > node_modules/plugin/index.js; mkdir -p left/deep; chmod 0 left/deep left");
    expect((await confined(look)).output).toBe("user user nested\n");
    expect(everythingIn(repo.dir)).toEqual(before);
  });
}

describe("where the operator allows it without a sandbox", () => {
  testDependencies(allowed);

  test("dependencies that a run left unchanged are not copied again", async () => {
    const repo = workspace();
    const { confined } = open(repo, allowed);
    await confined("mkdir node_modules/.cache");
    repo.write({ "node_modules/late/index.js": "" });
    expect((await confined("ls -A node_modules")).output).toBe("lib\nplugin\nrelative\n");
  });
});

describeWith("bwrap")("under bubblewrap", () => {
  describe("as it is installed", () => testDependencies({}));
  describe("with no overlays", () => testDependencies(withoutOverlay));
  describe("with no overlays and many packages", () => testDependencies(withoutOverlay, 101));

  test("code reaches a server of its own, and neither a port nor a socket outside", async () => {
    const socket = join(scratchDir(), "agent.sock");
    let calls = 0;
    const servers = [{ host: "127.0.0.1", port: 0 }, { path: socket }].map((address) =>
      createServer((client) => client.end(String(++calls))).listen(address),
    );
    afterTest(() => servers.forEach((server) => server.close()));
    await Promise.all(servers.map((server) => once(server, "listening")));
    const script = `const net = require("net");
      const reach = (...to) => new Promise((done) => net.connect(...to).on("connect", () => done("open")).on("error", (e) => done(e.code)));
      (async () => {
        const outside = [await reach(${servers[0].address().port}, "127.0.0.1"), await reach("${socket}")];
        const own = net.createServer().listen(0, "127.0.0.1", async () => {
          console.log(...outside, await reach(own.address().port, "127.0.0.1"), ...Object.keys(require("os").networkInterfaces()));
          process.exit();
        });
      })();`;
    const { confined } = open(makeRepo({ "reach.js": script }), { env: { SSH_AUTH_SOCK: socket } });
    expect((await confined("node reach.js")).output).toBe("ECONNREFUSED ENOENT open lo\n");
    expect(calls).toBe(0);
  });

  test("toolchains under the home folder run, and no login beside them or elsewhere can be read", async () => {
    const logins = [
      ".npmrc",
      ".ssh/id",
      ".cargo/credentials.toml",
      ".docker/config.json",
      ".local/share/keyrings/login",
    ];
    const home = folderOf({
      ...Object.fromEntries(logins.map((path) => [path, "hush"])),
      ".cargo/bin/rusty": "#!/bin/sh\necho rusty\n",
      ".docker/bin/whale": "#!/bin/sh\necho whale\n",
      ".local/bin/other": "#!/bin/sh\n",
      ".local/share/pipx/tool/bin/tool": '#!/bin/sh\ncat "$(dirname "$(readlink "$0")")/../lib/name"\n',
      ".local/share/pipx/tool/lib/name": "tool\n",
    });
    symlinkSync(join(home, ".local/share/pipx/tool/bin/tool"), join(home, ".local/bin/tool"));
    const runner = folderOf({ "event.json": "hush" });
    const repo = makeRepo({ ".gitignore": ".env\n.npmrc\n.venv\n" });
    repo.write({
      ".env": "hush",
      ".npmrc": "hush",
      ".venv/pyvenv.cfg": "",
      ".venv/pip.conf": "hush",
      ".venv/bin/x": "",
    });
    repo.git("config", "http.extraheader", "hush");
    const bins = [".cargo/bin", ".docker/bin", ".local/bin", "."].map((path) => join(home, path));
    const env = {
      HOME: home,
      PATH: [...bins, runner, gitEnv.PATH].join(":"),
      RUNNER_TEMP: runner,
      GITHUB_TOKEN: "hush",
    };

    for (const options of [{}, withoutOverlay]) {
      const { confined } = open(repo, { env, ...options });
      expect((await confined("rusty; whale; tool")).output).toBe("rusty\nwhale\ntool\n");
      const search = `env; cat .venv/pip.conf; grep -rs hush ${home} ${runner} ${repo.dir}; ls -d /proc/${process.pid}`;
      const { output, passed } = await confined(search);
      expect(output).toContain("CI=true");
      expect(output).not.toContain("hush");
      expect(passed).toBe(false);
    }
  });

  test("nothing outside the copy is written, even by root", async () => {
    const tools = folderOf({ "bin/tool": "#!/bin/sh\n" });
    const outside = folderOf({ file: "safe" });
    const before = [tools, outside].map(everythingIn);
    const { confined } = open(makeRepo(), { env: { PATH: `${tools}/bin:${gitEnv.PATH}` } });
    expect((await confined(`echo hit > ${tools}/bin/tool`)).output).toContain("Read-only file system");
    await confined(`mkdir -p ${outside}; echo hit > ${outside}/file`);
    expect((await confined("grep CapEff /proc/self/status")).output).toMatch(/\s0+\n/);
    expect([tools, outside].map(everythingIn)).toEqual(before);
  });

  test("a planted link or .git reaches neither the next overlay, nor the next mount, nor an unconfined run", async () => {
    const outside = scratchDir();
    const { confined, run } = open(workspace());
    const plant = `mv packages moved; ln -s ${outside} packages; mkdir .git`;
    expect(await confined([plant, "true"])).toMatchObject({ passed: false, ending: expect.stringContaining("moved") });
    expect((await confined("cat packages/new; ls -A", { "packages/new": "new\n" })).output).not.toMatch(
      /moved|\.git\n/,
    );
    expect((await run(["git status --short; ls"], 60))[0].output).not.toContain("moved");
    expect(readdirSync(outside)).toEqual([]);
  });

  test("paths, variables and file times do not tell which version it is on", async () => {
    const { confined } = open(makeRepo({ "src/a.js": "head\n", "src/b.js": "same\n" }));
    const look = "pwd; env | sort; git rev-parse HEAD; find . -printf '%p %T@\\n' | sort";
    const [head, base] = [await confined(look), await confined(look, { "src/a.js": "base\n" })];
    expect(head.output).toContain("not a git repository");
    expect(base.output).toBe(head.output);
    expect(new Set(head.output.match(/(?<=^\..* )[\d.]+$/gm)).size).toBe(1);
  });

  test.each([
    ["time", {}, "sleep 600", "did not finish in 1 s"],
    [
      "memory",
      { memoryMiB: 100 },
      `setsid -w node -e 'b = Buffer.alloc(2e8, 1); setInterval(() => b, 99)'`,
      "used more than 100 MiB of memory",
    ],
    [
      "processes",
      { processes: 10 },
      "for i in $(seq 20); do (setsid sleep 600 &); done; sleep 600",
      "started more than 10 processes",
    ],
    ["disk", { diskMiB: 1 }, "while head -c 2000000 /dev/zero >> big; do sleep 0.05; done", "wrote more than 1 MiB"],
    ["output", { outputMiB: 1 }, "yes", "printed too much"],
    ["file size", { fileMiB: 1 }, "head -c 2000000 /dev/zero > big", "exited with 153"],
  ])("it is stopped at the limit on %s", async (name, limits, command, ending) => {
    const result = await open(makeRepo(), { limits }).confined(command, {}, name === "time" ? 1 : 60);
    expect(result).toMatchObject({ passed: false, ending });
  });

  test("WebAssembly may reserve more memory than the limit, and paths in the output are relative", async () => {
    const { confined } = open(makeRepo(), { limits: { memoryMiB: 300 } });
    const script = "new WebAssembly.Memory({ initial: 1, maximum: 65536 }); console.log(process.cwd() + '/a.js')";
    expect(await confined(`node -e "${script}"`)).toMatchObject({ passed: true, output: "a.js\n" });
  });

  const hasPython = spawnSync("python3", ["-c", "import venv"]).status === 0;
  (hasPython ? test : test.skip).each([".venv", ".tox/py", "outside"])(
    "an editable install in the virtualenv %s imports the candidate",
    async (where) => {
      const repo = makeRepo({ ".gitignore": ".venv\n.tox\n", "src/shop.py": "who = 'user'\n" });
      const venv = join(where === "outside" ? scratchDir() : repo.dir, where);
      execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
      writeFileSync(
        join(venv, "lib", readdirSync(join(venv, "lib"))[0], "site-packages/shop.pth"),
        `${repo.dir}/src\n`,
      );
      const { confined } = open(repo, { env: { VIRTUAL_ENV: where === ".venv" ? undefined : venv } });
      const result = await confined("python -c 'import shop; print(shop.who)'", {
        "src/shop.py": "who = 'candidate'\n",
      });
      expect(result.output).toBe("candidate\n");
      expect(existsSync(join(repo.dir, "src/__pycache__"))).toBe(false);
      expect(readFileSync(join(repo.dir, "src/shop.py"), "utf8")).toBe("who = 'user'\n");
    },
  );
});

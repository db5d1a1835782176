import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setUpSandbox } from "../../src/action/bubblewrap.js";
import { checkSandbox } from "../../src/cli/doctor/proofs.js";
import { Config } from "../../src/config/schema.js";
import { probe } from "../../src/sandbox/probe.js";
import { portsInUse, seatbeltProfile } from "../../src/sandbox/seatbelt.js";
import { makeRepo } from "../support/repo.js";
import { scratchDir } from "../support/scratch.js";
import { folderOf, noSandbox, open } from "./support.js";

const onLinux = process.platform === "linux" ? describe : describe.skip;
const refusing = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n";

test.each([undefined, "", "false", "0"])("with no sandbox and the variable at %j, nothing is run", async (value) => {
  const mark = join(scratchDir(), "ran");
  const { confined, whyCannotConfine } = open(makeRepo(), { ...noSandbox, env: { CONVERGE_ALLOW_UNCONFINED: value } });
  expect(await whyCannotConfine()).toBe("There is none.");
  await expect(confined(`touch ${mark}`)).rejects.toThrow("There is none.");
  expect(existsSync(mark)).toBe(false);
});

test("the sandbox is looked for only when it is asked about, and once", async () => {
  let probes = 0;
  const findConfiner = () => (probes++, noSandbox.findConfiner());
  const sandbox = open(makeRepo(), { findConfiner, env: { CONVERGE_ALLOW_UNCONFINED: " True " } });
  await sandbox.run(["true"], 60);
  expect(probes).toBe(0);
  expect(await sandbox.whyCannotConfine()).toBeUndefined();
  await sandbox.confined("true");
  expect(probes).toBe(1);
});

test("the reason gives the cause and the fix", async () => {
  const project = folderOf({ "node_modules/.bin/bwrap": "#!/bin/sh\n" });
  const why = async (PATH, platform = "linux") => (await probe({ PATH }, platform)).why;
  expect(await why(`.:${project}/node_modules/.bin`)).toBe(
    "bubblewrap is not installed. Install it (`sudo apt-get install bubblewrap`). To run model-written code without a sandbox, set CONVERGE_ALLOW_UNCONFINED=true.",
  );
  expect(await why(folderOf({ bwrap: refusing }))).toMatch(/uid map: Permission denied.*user namespaces/);
  expect(await why("", "win32")).toContain("WSL");
});

onLinux("doctor", () => {
  const config = Config.parse({ commands: { testFile: "pytest {file}" } });

  test("says nothing without commands, and otherwise whether there is a sandbox", async () => {
    expect(await checkSandbox(Config.parse({}), {})).toEqual([]);
    expect(await checkSandbox(config, { PATH: folderOf({ bwrap: "#!/bin/sh\n" }) })).toMatchObject([{ level: "ok" }]);
    expect(await checkSandbox(config, {})).toMatchObject([{ level: "note", fix: expect.stringContaining("install") }]);
    const [{ finding }] = await checkSandbox(config, { CONVERGE_ALLOW_UNCONFINED: "1" });
    expect(finding).toContain("with your files and network");
  });
});

onLinux("the Action", () => {
  /** Stands in for Ubuntu 24.04 with outdated package lists. PATH holds nothing else. */
  async function setUp(RUNNER_ENVIRONMENT, programs = {}) {
    const script = (body) => `#!/bin/sh\nhere=\${0%/*}\n${body}\n`;
    const logged = (body) => script(`echo "\${0##*/} $* $GITHUB_TOKEN" >> $here/log\n${body}`);
    const PATH = folderOf({
      log: "",
      package: script("[ -e $here/permitted ]"),
      sudo: script('shift; exec "$@"'),
      "apt-get": logged(
        'case "$*" in *update) : > $here/lists;; *) [ -e $here/lists ] && /bin/cp $here/package $here/bwrap;; esac',
      ),
      sysctl: logged(": > $here/permitted"),
      ...programs,
    });
    const warnings = [];
    const { kind } = await setUpSandbox({ PATH, RUNNER_ENVIRONMENT, GITHUB_TOKEN: "hush" }, (text) =>
      warnings.push(text),
    );
    return { kind, warnings, log: readFileSync(join(PATH, "log"), "utf8") };
  }

  test("installs bubblewrap on GitHub's runner and permits its namespaces", async () => {
    const { kind, warnings, log } = await setUp("github-hosted");
    expect({ kind, warnings }).toEqual({ kind: "bubblewrap", warnings: [] });
    expect(log.match(/install(?= )|update|userns=0|hush/g)).toEqual(["install", "update", "install", "userns=0"]);
  });

  test("changes neither a self-hosted runner nor one on which bubblewrap works", async () => {
    expect(await setUp("self-hosted")).toEqual({ kind: "none", warnings: [], log: "" });
    expect(await setUp("github-hosted", { bwrap: "#!/bin/sh\n" })).toEqual({
      kind: "bubblewrap",
      warnings: [],
      log: "",
    });
  });

  test("warns and goes on if it cannot", async () => {
    const { kind, warnings } = await setUp("github-hosted", { "apt-get": "#!/bin/sh\necho no mirror >&2; exit 100\n" });
    expect(kind).toBe("none");
    expect(warnings).toEqual([expect.stringContaining("no mirror")]);
  });
});

test("the profile for macOS denies by default, and opens only the toolchains, the copy and unused ports", () => {
  const tools = folderOf({ "pip.conf": "" });
  const netstat = `Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.8080                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.50000        127.0.0.1.5432         ESTABLISHED`;
  const toolchains = { readable: [tools], logins: [join(tools, "pip.conf")] };
  const confinement = { tree: "/Users/a/shop", copy: '/run/a "b\\', writable: ["/run/home"], toolchains };
  const profile = seatbeltProfile(confinement, portsInUse(netstat));
  const rules = profile.split("\n");
  expect(rules.slice(0, 2)).toEqual(["(version 1)", "(deny default)"]);
  expect(profile).not.toContain("/Users");
  expect(profile).toContain(`(subpath "${tools}")`);
  expect(rules.filter((rule) => rule.includes("file-write*"))).toEqual([
    '(allow file-read* file-write* (subpath "/run/a \\"b\\\\") (subpath "/run/home"))',
  ]);
  expect(rules.slice(-4)).toEqual([
    '(allow network-outbound (remote tcp "localhost:*"))',
    '(deny network-outbound (remote tcp "localhost:5432"))',
    '(deny network-outbound (remote tcp "localhost:8080"))',
    `(deny file-read* (literal "${tools}/pip.conf"))`,
  ]);
});

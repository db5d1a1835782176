import { execFile } from "node:child_process";
import { copyFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { parse } from "yaml";
import { workflowPaths } from "../../src/cli/workflows/templates.js";
import { makeRepo } from "../support/repo.js";
import { root, runCli } from "../support/run.js";
import { gitEnv, scratchDir } from "../support/scratch.js";
import { toolPath } from "../tools.js";

const action = "acme/converge@v0";

/** A checkout in which `init` has run over `files`, and a runner for its workflows that contacts only loopback. */
export async function installWorkflows(files?) {
  const repo = makeRepo(files);
  repo.git("remote", "add", "origin", "https://github.com/acme/widgets.git");
  expect((await runCli(["-C", repo.dir, "init", "--action", action])).code).toBe(0);
  // act 0.2.87 refuses this key, which GitHub has. It keeps no concurrency groups either way.
  for (const path of workflowPaths) repo.write(path, repo.read(path).replace(/^ +queue: max\n/m, ""));
  repo.commit();

  const release = scratchDir("release");
  for (const name of ["action.yml", "launch.js", "package.json"]) copyFileSync(join(root, name), join(release, name));
  symlinkSync(join(root, "dist"), join(release, "dist"));

  /** act does not filter by `types`. */
  function isTriggered(path, event, payload) {
    const { on } = parse(repo.read(path));
    return event in on && (on[event]?.types?.includes(payload.action) ?? true);
  }

  /** Gives the jobs that the event started, as "relay", "list" or "converge #1". A failed job throws. */
  async function fire(t, event, payload) {
    const home = scratchDir("act");
    writeFileSync(join(home, "event.json"), JSON.stringify({ ...payload, installation: undefined }));
    const entries = Object.entries(t.env).map(([name, value]) => [
      name.endsWith("_KEY") ? "--secret" : "--env",
      `${name}=${value}`,
    ]);
    const args = [
      ...[event, "--json", "--eventpath", join(home, "event.json"), "--actor", payload.sender?.login ?? "alice"],
      ...["--platform", "ubuntu-latest=-self-hosted", "--local-repository", `${action}=${release}`],
      ...["--action-offline-mode", "--no-cache-server"],
      ...["--secret", `GITHUB_TOKEN=${t.gh.tokenFor("actions")}`, "--env", `GITHUB_RUN_ID=${t.gh.state.nextId()}`],
      ...["--env", `GITHUB_API_URL=${t.gh.url}`, "--env", `GITHUB_GRAPHQL_URL=${t.gh.url}/graphql`],
      // With a path, the Action downloads no gitleaks.
      ...["--env", `GITHUB_SERVER_URL=${t.gh.url}`, "--env", `GITLEAKS_PATH=${toolPath("gitleaks")}`],
      ...entries.flat(),
    ];
    const env = { ...gitEnv, HOME: home, TMPDIR: home, ACT_DISABLE_VERSION_CHECK: "1" };

    const jobs = [];
    for (const path of workflowPaths.filter((each) => isTriggered(each, event, payload))) {
      const { stdout } = await promisify(execFile)(toolPath("act"), [...args, "--workflows", path], {
        cwd: repo.dir,
        env,
      }).catch((error) => Promise.reject(new Error(`act failed:\n${error.stderr}\n${error.stdout}`)));
      expect(stdout).not.toContain("converge init");
      const lines = stdout.split("\n").flatMap((line) => (line.startsWith("{") ? JSON.parse(line) : []));
      const ended = lines.filter(({ jobResult, jobID }) => jobResult === "success" && jobID !== "sweep");
      jobs.push(...ended.map(({ jobID, matrix }) => (matrix?.pull ? `${jobID} #${matrix.pull}` : jobID)));
    }
    return jobs.sort();
  }
  return { fire };
}

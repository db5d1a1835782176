import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { startGitHub } from "../support/github/index.js";
import { serve } from "../support/http.js";
import { startModels } from "../support/models.js";
import { root } from "../support/run.js";
import { atEnd, scratchDir } from "../support/scratch.js";
import { clean } from "../panel/script.js";
import { toolPath } from "../tools.js";

export const manifest = parse(readFileSync(join(root, "app.yml"), "utf8"));

/** A GitHub that grants the App only what app.yml asks for, and where no time passes waiting for more checks. */
export async function startRepository(options = {}) {
  const files = { "README.md": "# Widgets\n", ".github/converge.yml": "checks:\n  graceSeconds: 0\n" };
  const gh = await startGitHub({ files, ...options });
  gh.app.permissions = manifest.default_permissions;
  return gh;
}

/** A change to a sensitive path, on which the panel runs. */
export const risky = (name = "login") => ({
  files: { [`src/auth/${name}.js`]: `export const ${name} = (user, password) => user.password === password;\n` },
});

/** Models that find nothing, and answer only once `release` is called. */
export async function startSlowModels() {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const models = await startModels(async (call) => (await released, clean(call)));
  return { ...models, release, env: models.env("anthropic", "openai") };
}

export const tell = (app, gh, pull, action = "opened") =>
  app.deliver("pull_request", gh.payload("pull_request", action, pull));

export const isPullQuery = ({ path, body }) => path === "/graphql" && body.variables?.number !== undefined;

export const summariesOn = (pull) => pull.comments.filter(({ body }) => body.startsWith("<!-- converge:summary"));

export async function until(holds, timeout = 60_000) {
  const deadline = Date.now() + timeout;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${holds}`);
    await sleep(20);
  }
}

/** Starts the App in `cwd` as `npm start` does, with only these variables. */
export function launch(cwd, env) {
  const child = spawn(process.execPath, [join(root, "dist/converge.js"), "serve"], { cwd, env });
  atEnd(() => child.kill("SIGKILL"));
  const exited = once(child, "close").then(([code]) => code);
  const app = { text: "", exited, stop: () => (child.kill("SIGTERM"), exited) };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (app.text += text));
  return app;
}

export async function freePort() {
  const { port, close } = await serve(() => ({}));
  await close();
  return port;
}

export async function startRedis(port?) {
  port ??= await freePort();
  const args = ["--port", port, "--bind", "127.0.0.1", "--save", "", "--dir", scratchDir("redis")];
  const child = spawn(toolPath("redis-server"), args.map(String));
  atEnd(() => child.kill("SIGKILL"));
  let output = "";
  child.stdout.on("data", (text) => (output += text));
  await until(() => output.includes("Ready to accept connections"));
  const stop = () => child.kill("SIGKILL") && once(child, "exit");
  return { port, url: `redis://127.0.0.1:${port}`, stop };
}

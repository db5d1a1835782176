// Every command through the App, the Action and the CLI, on a tiny and a huge change: npx tsx bench/commands.ts
// GitHub answers in 100 ms and the models at once. Each change holds one focused test, for `fix` and `explain`.
import { clean } from "../test/panel/script.js";
import { startGitHub } from "../test/support/github/index.js";
import { startModels } from "../test/support/models.js";
import { makeRepo } from "../test/support/repo.js";
import { runAction, runCli, startApp, unpaced } from "../test/support/run.js";
import { changeOf, config, tiny } from "./changes.js";
import { round, scannerEnv } from "./measure.js";

/** The least that fits a schema, for the steps whose words do not matter here. */
function filler(schema) {
  const choices = schema.enum ?? JSON.parse(/enum: (\[.*?\])/.exec(schema.description ?? "")?.[1] ?? "null");
  if (choices) return choices[0];
  if (schema.anyOf) return filler(schema.anyOf[0]);
  if (schema.properties)
    return Object.fromEntries(Object.entries(schema.properties).map(([key, each]) => [key, filler(each)]));
  return { string: "Text.", number: 1, integer: 1, boolean: true, array: [] }[[schema.type].flat()[0]];
}

const models = await startModels((call) => clean(call) ?? filler(call.schema));
const env = { ...scannerEnv, ...models.env("anthropic", "openai", "gemini") };
const focused = { "src/a.test.js": 'it.only("adds", () => expect(1 + 1).toBe(2));\n' };
const table = {};

async function time(command, column, run) {
  const start = performance.now();
  const result = await run();
  if (result?.code === 2 || result?.stdout.includes("::error"))
    throw new Error(`${command}: ${result.stdout}${result.stderr}`);
  (table[command] ??= {})[column] = round((performance.now() - start) / 1000);
}

async function onGitHub(mode, size, { before, after }) {
  const gh = await startGitHub({ files: { ...before, ...config }, latency: 100 });
  const app = mode === "App" && (await startApp(gh, { env: { ...env, ...unpaced } }));
  const send = async (event, action, subject, { number } = pr) => {
    const payload = gh.payload(event, action, subject);
    return app
      ? void (await app.deliver(event, payload).then(app.idle))
      : runAction(gh, event, payload, { env, inputs: { "pull-request": String(number) } });
  };
  if (app) await app.idle();
  const pr = gh.open({ files: { ...after, ...focused } });
  pr.check("test");
  await send("pull_request", "opened", pr);
  const rival = gh.open({ files: after });
  await time("a new pull request", `${mode}, ${size}`, () => send("pull_request", "opened", rival, rival));

  const id = /converge:finding (\w+)/.exec(pr.threads[0].comments[0].body)[1];
  const commands = [
    "status",
    "help",
    "hold",
    "release",
    "",
    "fix",
    `explain ${id}`,
    "select #2",
    `dismiss ${id} fine`,
    "review",
    "approve fine",
  ];
  for (const command of commands) {
    const comment = pr.comment("bob", `/converge ${command}`);
    await time(command.split(" ")[0] || "/converge", `${mode}, ${size}`, () =>
      send("issue_comment", "created", comment),
    );
  }
  if (app) await app.stop();
  else {
    const access = { ...env, GITHUB_TOKEN: gh.tokenFor("bob"), GITHUB_API_URL: gh.url };
    const number = gh.open({ headSha: rival.head }).number;
    rival.close();
    await time("pr", `CLI, ${size}`, () => runCli(["pr", `${gh.fullName}#${number}`], { env: access }));
  }
  await gh.close();
}

async function locally(size, { before, after }) {
  const repo = makeRepo({ ...before, ...config });
  repo.branch("rival");
  repo.commit(after);
  repo.branch("work");
  repo.commit(focused);
  const cli = (...args) => runCli(["-C", repo.dir, ...args], { env });
  await time("review", `CLI, ${size}`, () => cli("review", "--head", "rival", "--force"));
  const { id } = JSON.parse((await cli("review", "--json")).stdout).findings[0];
  for (const args of [["fix"], ["explain", id], ["select", "work", "rival"], ["replay"], ["init"], ["doctor"]]) {
    await time(args[0], `CLI, ${size}`, () => cli(...args));
  }
}

for (const [size, change] of Object.entries({ tiny: tiny("ts"), huge: changeOf(300, 67) })) {
  for (const mode of ["App", "Action"]) await onGitHub(mode, size, change);
  await locally(size, change);
}
await models.close();
console.table(table);

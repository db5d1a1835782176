import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hintsOf } from "../../src/engine/events/hints.js";
import { appKeys } from "../support/github/auth.js";
import { serve } from "../support/http.js";
import { runCli } from "../support/run.js";
import { scratchDir } from "../support/scratch.js";
import { freePort, launch, manifest, startRepository, until } from "./setup.js";

describe("a bad setting stops the App, with its cause and fix", () => {
  const good = () => ({
    APP_ID: "1",
    PRIVATE_KEY: appKeys().privateKey,
    WEBHOOK_SECRET: "a-long-random-value",
    HOST: "127.0.0.1",
    GHE_HOST: "127.0.0.1:1",
    NO_SMEE_SETUP: "true",
  });
  async function refusalOf(env) {
    const { code, stderr } = await runCli(["serve"], { env: { ...good(), ...env } });
    expect(code).toBe(2);
    expect(stderr).toMatch(/^converge: [^\n]+\n$/);
    return stderr;
  }

  test.each([
    [{ WEBHOOK_SECRET: " " }, /WEBHOOK_SECRET is not set.*Set it/],
    [{ WEBHOOK_SECRET: "development" }, /WEBHOOK_SECRET is "development".*random value/],
    [{ APP_ID: "Iv1.abc" }, /APP_ID must be the number/],
    [{ APP_ID: "" }, /APP_ID is not set. Set it/],
    [{ PRIVATE_KEY: "" }, /private key is missing.*PRIVATE_KEY_PATH/],
    [{ PRIVATE_KEY: "", PRIVATE_KEY_PATH: "nowhere.pem" }, /PRIVATE_KEY_PATH does not give a readable private key/],
    [{ PORT: "http", CONVERGE_DAILY_TOKENS: "-1" }, /PORT must be a port number.*CONVERGE_DAILY_TOKENS must be/],
    [{ GHE_HOST: "https://127.0.0.1/" }, /GHE_HOST must be a host name alone/],
    [{ WEBHOOK_SECRET: "" }, /For an App with no webhook, set CONVERGE_POLL_SECONDS/],
    [{ CONVERGE_REQUIRE_OWNER_CONFIG: "perhaps" }, /CONVERGE_REQUIRE_OWNER_CONFIG must be true or false/],
    [{ REDIS_URL: "localhost:6379" }, /REDIS_URL must look like redis:/],
  ])("%j", async (env, message) => expect(await refusalOf(env)).toMatch(message));

  test("a key that was cut short is not echoed", async () => {
    const lines = appKeys().privateKey.split("\n");
    const message = await refusalOf({ PRIVATE_KEY: lines.toSpliced(3, 5).join("\n") });
    expect(message).toContain("PRIVATE_KEY does not give a readable private key");
    expect(message).not.toContain(lines[1]);
  });

  test("a Redis that is not there is named, and its password is not", async () => {
    const message = await refusalOf({ REDIS_URL: `redis://:hunter2@127.0.0.1:${await freePort()}` });
    expect(message).toMatch(/Could not connect to Redis \(.*ECONNREFUSED.*REDIS_URL/);
    expect(message).not.toContain("hunter2");
  });

  test("a port in use", async () => {
    const { port } = await serve(() => ({}));
    expect(await refusalOf({ PORT: String(port) })).toMatch(/the port is in use. Set PORT/);
  });
});

test("a .env saved on Windows is read, and the environment wins over it", async () => {
  const [gh, cwd, port] = [await startRepository(), scratchDir(), await freePort()];
  const pull = gh.open();
  const lines = [
    `APP_ID=${gh.app.id} `,
    `PRIVATE_KEY="${gh.privateKey().replaceAll("\n", "\\n")}"`,
    "WEBHOOK_SECRET=a-long-random-value",
    "REDIS_URL=",
    "CONVERGE_DAILY_TOKENS=2_000_000",
    "GHE_PROTOCOL=HTTP",
    "PORT=nonsense",
  ];
  writeFileSync(join(cwd, ".env"), `\uFEFF${lines.join("\r\n")}\r\n`);
  launch(cwd, { HOST: "127.0.0.1", PORT: String(port), GHE_HOST: `127.0.0.1:${gh.port}`, NO_SMEE_SETUP: "true" });
  await until(() => pull.status());
  expect(pull.status().state).toBe("success");
});

test("app.yml asks for exactly the webhook events that the engine reads", () => {
  const onlyInWorkflows = ["pull_request_target", "schedule", "workflow_dispatch", "repository_dispatch"];
  const read = [...String(hintsOf).matchAll(/case ?"(\w+)"/g)].map(([, event]) => event);
  expect(manifest.default_events).toEqual(read.filter((event) => !onlyInWorkflows.includes(event)).sort());
});

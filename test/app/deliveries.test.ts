import { sign } from "@octokit/webhooks-methods";
import { faults } from "../support/github/index.js";
import { startApp } from "../support/run.js";
import { isPullQuery, startRepository, tell } from "./setup.js";

const secret = "local-webhook-secret";
let gh, app;

beforeAll(async () => {
  gh = await startRepository();
  app = await startApp(gh, { env: { LOG_LEVEL: "trace" } });
  await app.idle();
});

async function post(body, { path = "/api/github/webhooks", ...headers } = {}) {
  const signed = {
    "content-type": "application/json",
    "x-github-event": "pull_request",
    "x-github-delivery": "1",
    "x-hub-signature-256": await sign(secret, body),
  };
  const given = Object.entries({ ...signed, ...headers }).filter(([, value]) => value);
  return (await fetch(app.url + path, { method: "POST", headers: given, body })).status;
}

test("an unsigned, forged or malformed delivery is refused, and costs no request", async () => {
  const pull = gh.open();
  const body = JSON.stringify(gh.payload("pull_request", "opened", pull));
  gh.requests.length = 0;
  const statuses = await Promise.all([
    post(body, { "x-hub-signature-256": "" }),
    post(body, { "x-hub-signature-256": await sign("development", body) }),
    post(body, { "x-hub-signature-256": "sha256=zz" }),
    post(body, { "content-type": "text/plain" }),
    post("{"),
    post('{"action":"opened","pull_request":{"number":"one"}}'),
    post('{"action":"opened","pull_request":{"number":1}}'),
    post("[]"),
  ]);
  expect(statuses).toEqual([400, 400, 400, 415, 400, 400, 400, 400]);
  expect(await post("null")).toBeGreaterThanOrEqual(400);
  await app.idle();
  expect(gh.requests).toEqual([]);
  expect(pull.status()).toBeUndefined();
});

test("a body larger than GitHub sends is cut off, and the App goes on", async () => {
  await expect(post(" ".repeat(27 * 2 ** 20))).rejects.toThrow();
  const padded = { zen: " ".repeat(20 * 2 ** 20) };
  for (let times = 0; times < 3; times++) expect((await app.deliver("ping", padded)).status).toBe(200);
});

test("a delivery to the root, which is the URL that registration gives GitHub, is taken", async () => {
  const pull = gh.open();
  expect(await post(JSON.stringify(gh.payload("pull_request", "opened", pull)), { path: "/" })).toBe(200);
  await app.idle();
  expect(pull.status().state).toBe("success");
});

test("a delivery is acknowledged before GitHub has answered anything", async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const remove = gh.intercept(() => held);
  const pull = gh.open();
  expect((await tell(app, gh, pull)).status).toBe(200);
  const { queued, running } = await app.health();
  expect(queued + running).toBe(1);
  remove();
  release();
  await app.idle();
  expect(pull.status().state).toBe("success");
});

test("events that cannot change a verdict cost no request", async () => {
  const pull = gh.open();
  await tell(app, gh, pull);
  await app.idle();
  gh.requests.length = 0;
  await tell(app, gh, pull, "assigned");
  await app.deliver("status", gh.payload("status", undefined, pull.status()));
  await app.deliver("issue_comment", gh.payload("issue_comment", "created", pull.comment("bob", "Nice.")));
  await app.deliver("installation", gh.payload("installation", "deleted"));
  await app.deliver("star", { action: "created" });
  await app.idle();
  expect(gh.requests).toEqual([]);
});

test("logs are JSON, and hold no secret, key or source text even at the most verbose level", async () => {
  const text = "const privateAlgorithm = 1;";
  const pull = gh.open({ title: "A confidential title", files: { "docs/a.md": `${text}\n` } });
  const payload = gh.payload("pull_request", "opened", pull);
  gh.fail("issues/create-comment", faults.serverError(422));
  await app.deliver("pull_request", payload, { secret: "wrong" });
  await app.deliver("pull_request", payload);
  await app.idle();

  const lines = app.logs.trim().split("\n").map(JSON.parse);
  expect(lines).toContainEqual(
    expect.objectContaining({ level: "error", repo: "widgets", number: pull.number, status: 422 }),
  );
  const banned = [secret, gh.privateKey().split("\n")[1], "-token-", text, "confidential", "converge:summary"];
  expect(banned.filter((each) => app.logs.includes(each))).toEqual([]);
});

test("/metrics counts deliveries, runs and requests, and names no repository", async () => {
  const read = async () => (await fetch(`${app.url}/metrics`)).text();
  const value = (text, name) => Number(text.split(`\nconverge_${name} `)[1]?.split("\n")[0] ?? 0);
  const before = await read();
  gh.requests.length = 0;
  await tell(app, gh, gh.open());
  await app.idle();
  const after = await read();
  const added = (name) => value(after, name) - value(before, name);
  expect(gh.requests.filter(isPullQuery)).toHaveLength(1);
  expect(added('deliveries_total{result="queued"}')).toBe(1);
  expect(added('runs_total{kind="pull",result="pass"}')).toBe(1);
  expect(added('github_requests_total{status="201"}')).toBe(gh.writes().length);
  expect(after).toContain('converge_jobs{state="queued"} 0');
  expect(after).not.toContain("widgets");
});

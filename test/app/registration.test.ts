import { sign } from "@octokit/webhooks-methods";
import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { mayReach } from "../../src/app/register/manifest.js";
import { browse } from "../support/browser.js";
import { faults } from "../support/github/index.js";
import { root } from "../support/run.js";
import { scratchDir } from "../support/scratch.js";
import { freePort, launch, manifest, startRepository, until } from "./setup.js";

let gh, cwd, port, app;
const dotEnv = () => readFileSync(join(cwd, ".env"), "utf8");

/** Gives the address that the App prints. */
async function start(env = {}) {
  const github = { GHE_HOST: `127.0.0.1:${gh.port}`, GHE_PROTOCOL: "http" };
  app = launch(cwd, { HOST: "127.0.0.1", PORT: String(port), ...github, ...env });
  await until(() => app.text.includes("converge/gate") || app.text.includes("converge: "));
  return /Open (\S+)/.exec(app.text)?.[1];
}

/** Creates the App on GitHub, and gives the address that GitHub sends the browser back to. */
async function create(page) {
  const { location } = await (await page.submit()).submit({ redirect: "manual" });
  return location;
}

beforeEach(async () => ([gh, cwd, port] = [await startRepository(), scratchDir(), await freePort()]));
afterEach(async () => {
  await app?.stop();
  expect(gh.violations).toEqual([]);
});

test("with no public address, one start registers the App, and then gates pull requests by polling", async () => {
  copyFileSync(join(root, ".env.example"), join(cwd, ".env"));
  const example = dotEnv();
  const early = gh.open();
  const page = await browse(await start({ CONVERGE_POLL_SECONDS: "1" }));
  const installPage = await browse(await create(page));

  const sent = gh.state.registration.manifest;
  expect(sent).toMatchObject({ public: false, default_permissions: manifest.default_permissions });
  expect(sent).not.toHaveProperty("hook_attributes");
  expect(statSync(join(cwd, ".env")).mode & 0o777).toBe(0o600);
  expect(readdirSync(cwd)).toEqual([".env"]);
  const others = example.split("\n").filter((line) => !/^(APP_ID|PRIVATE_KEY)=/.test(line));
  expect(dotEnv().split("\n")).toEqual(expect.arrayContaining([...others, `APP_ID=${gh.app.id}`]));

  await until(() => gh.requests.some(({ operation }) => operation === "apps/list-installations"));
  expect(early.status()).toBeUndefined();
  await installPage.submit();
  await until(() => early.status()?.state === "success");
  early.comment("bob", "/converge hold");
  await until(() => early.status().state !== "success");
  expect(app.text).not.toContain(/PRIVATE_KEY=(.{60})/.exec(dotEnv())[1]);

  expect(await app.stop()).toBe(0);
  expect(dotEnv()).toContain(`\nGHE_HOST=127.0.0.1:${gh.port}\n`);
  const late = gh.open();
  app = launch(cwd, { HOST: "127.0.0.1", PORT: String(port) });
  await until(() => late.status()?.state === "success");
});

test("a public address becomes the webhook's, and deliveries signed with GitHub's secret are taken", async () => {
  writeFileSync(join(cwd, ".env"), "# Mine\r\nexport WEBHOOK_SECRET = old\r\nLOG_LEVEL=info", { mode: 0o644 });
  const page = await browse(await start({ CONVERGE_PUBLIC_URL: "https://converge.example.com/", GH_ORG: "acme" }));
  await (await browse(await create(page))).submit();
  expect(gh.state.registration).toMatchObject({
    organisation: "acme",
    manifest: {
      hook_attributes: { url: "https://converge.example.com/api/github/webhooks", active: true },
      default_events: manifest.default_events,
    },
  });
  expect(dotEnv()).toContain(`# Mine\r\nWEBHOOK_SECRET=${gh.app.webhookSecret}\r\nLOG_LEVEL=info\r\nAPP_ID=`);
  expect(dotEnv()).not.toContain("POLL");

  await until(() => app.text.includes("Converge is listening"));
  const pull = gh.open();
  const body = JSON.stringify(gh.payload("pull_request", "opened", pull));
  const headers = {
    "content-type": "application/json",
    "x-github-event": "pull_request",
    "x-github-delivery": "1",
    "x-hub-signature-256": await sign(gh.app.webhookSecret, body),
  };
  expect((await fetch(`http://127.0.0.1:${port}/api/github/webhooks`, { method: "POST", headers, body })).status).toBe(
    200,
  );
  await until(() => pull.status()?.state === "success");
});

test("through a proxy the page needs the printed address, and the proxy's address becomes the webhook's", async () => {
  const address = await start({ NO_SMEE_SETUP: "true" });
  const headers = { "x-forwarded-host": "converge.example.com", "x-forwarded-proto": "https" };
  expect((await browse(`http://127.0.0.1:${port}/`)).status).toBe(200);
  const refused = await browse(`http://127.0.0.1:${port}/`, { headers });
  expect(refused.status).toBe(403);
  expect(refused.text).not.toContain(new URL(address).searchParams.get("state"));
  expect(JSON.parse((await browse(address, { headers })).fields.manifest)).toMatchObject({
    hook_attributes: { url: "https://converge.example.com/api/github/webhooks" },
    redirect_url: "https://converge.example.com/registered",
  });
});

test("a wrong state, a wrong code and a failure of GitHub's save nothing, and registration goes on", async () => {
  const back = await create(await browse(await start()));
  expect((await browse(back.replace(/state=\w+/, "state=other"))).status).toBe(403);
  expect((await browse(back.replace(/&state=\w+/, ""))).status).toBe(403);
  expect(gh.requests).toEqual([]);
  expect((await browse(back.replace(/code=\w+/, "code=other"))).text).toContain("it answered 404");
  gh.fail("apps/create-from-manifest", faults.serverError());
  expect((await browse(back)).text).toContain("Reload this page");
  expect(dotEnv()).toBe("");

  expect((await browse(back)).text).toContain("Install");
  await until(() => app.text.includes("polls GitHub every 10 s"));
});

test.each([
  [{ CONVERGE_PUBLIC_URL: "http://localhost:3000" }, /CONVERGE_PUBLIC_URL is not an address that GitHub can reach/],
  [{ CONVERGE_PUBLIC_URL: "https://converge.example.com", WEBHOOK_SECRET: "old" }, /WEBHOOK_SECRET is set.*Unset it/],
  [{ CONVERGE_POLL_SECONDS: "0" }, /no event would arrive/],
  [{ REDIS_URL: "nonsense" }, /REDIS_URL must look like/],
])("%j is refused before any App is created", async (env, message) => {
  await start(env);
  expect(await app.exited).toBe(2);
  expect(app.text).toMatch(message);
});

test("the local GitHub refuses a webhook on localhost", async () => {
  const hook_attributes = { url: "http://localhost:3000/" };
  const body = new URLSearchParams({ manifest: JSON.stringify({ ...manifest, hook_attributes }) });
  const { text } = await browse(`${gh.url}/settings/apps/new`, { method: "POST", body });
  expect(text).toContain("isn't reachable over the public Internet (localhost)");
});

test("only a public host counts as one that GitHub may reach", () => {
  const reaches = (setup) => (host) => mayReach(setup, `http://${host}:3000`);
  const local = ["localhost", "app.localhost", "127.0.0.2", "0.0.0.0", "[::1]", "[::ffff:127.0.0.1]"];
  const internal = ["10.1.2.3", "192.168.1.5", "172.20.0.1", "[fd00::1]", "laptop", "laptop.local"];
  const open = ["converge.example.com", "203.0.113.7"];
  const all = [...local, ...internal, ...open];
  expect(all.filter(reaches({}))).toEqual(open);
  expect(all.filter(reaches({ enterpriseUrl: "https://github.example.com" }))).toEqual([...internal, ...open]);
});

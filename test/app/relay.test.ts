import { sign } from "@octokit/webhooks-methods";
import { once } from "node:events";
import { createServer } from "node:http";
import { browse } from "../support/browser.js";
import { runCli, startApp } from "../support/run.js";
import { atEnd, scratchDir } from "../support/scratch.js";
import { freePort, launch, startRepository, until } from "./setup.js";

/** A smee channel on loopback. */
async function startRelay() {
  const relay = { status: 200, streams: [] };
  const server = createServer((_request, response) => {
    response.writeHead(relay.status, { "content-type": "text/event-stream" }).write("retry: 50\n\n");
    relay.streams.push(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  atEnd(() => server.close().closeAllConnections());
  const send = (text) => relay.streams.at(-1).write(`data: ${text}\n\n`);
  async function deliver(event, body, secret = "local-webhook-secret") {
    const signature = await sign(secret, JSON.stringify(body));
    send(JSON.stringify({ "x-github-event": event, "x-github-delivery": "1", "x-hub-signature-256": signature, body }));
  }
  return Object.assign(relay, { url: `http://127.0.0.1:${server.address().port}/private-channel`, send, deliver });
}

const credentials = (gh) => ({ APP_ID: "4242", PRIVATE_KEY: gh.privateKey(), WEBHOOK_SECRET: "local-webhook-secret" });
const addresses = async (gh) => ({
  HOST: "127.0.0.1",
  PORT: String(await freePort()),
  GHE_HOST: `127.0.0.1:${gh.port}`,
  GHE_PROTOCOL: "http",
});

test("signed deliveries come through the relay, also after it reconnects, and anything else is ignored", async () => {
  const [gh, relay] = [await startRepository(), await startRelay()];
  const app = await startApp(gh, { env: { WEBHOOK_PROXY_URL: relay.url } });
  await until(() => app.logs.includes("Converge is listening"));
  await app.idle();
  relay.streams[0].end();
  await until(() => relay.streams.length === 2);

  const [forged, pull] = [gh.open(), gh.open()];
  for (const text of ["not JSON", "{}", "null"]) relay.send(text);
  await relay.deliver("pull_request", gh.payload("pull_request", "opened", forged), "wrong");
  await relay.deliver("pull_request", gh.payload("pull_request", "opened", pull));
  await until(() => pull.status()?.state === "success");
  expect(forged.status()).toBeUndefined();
  expect((await app.stop()).code).toBe(0);
});

test("a relay that cannot be reached stops the App, registered or not, and the channel is not shown", async () => {
  const gh = await startRepository();
  const env = { ...(await addresses(gh)), WEBHOOK_PROXY_URL: `http://127.0.0.1:${await freePort()}/private-channel` };
  for (const more of [credentials(gh), {}]) {
    const { code, stdout, stderr } = await runCli(["serve"], { env: { ...env, ...more } });
    expect(code).toBe(2);
    expect(stderr).toMatch(/Could not connect to the relay at 127.0.0.1:\d+\. Correct WEBHOOK_PROXY_URL/);
    expect(stdout + stderr).not.toMatch(/private-channel|listening/);
  }
});

test("a relay that goes away for good stops the App", async () => {
  const [gh, relay] = [await startRepository(), await startRelay()];
  const app = launch(scratchDir(), { ...(await addresses(gh)), ...credentials(gh), WEBHOOK_PROXY_URL: relay.url });
  await until(() => app.text.includes("Converge is listening"));
  relay.status = 404;
  relay.streams[0].end();
  expect(await app.exited).toBe(2);
  expect(app.text).toContain("Could not reconnect to the relay");
});

test("registration names the relay as the webhook, and says who can read it", async () => {
  const [gh, relay] = [await startRepository(), await startRelay()];
  const app = launch(scratchDir(), { ...(await addresses(gh)), WEBHOOK_PROXY_URL: relay.url });
  await until(() => app.text.includes("can read them"));
  const { fields } = await browse(/Open (\S+)/.exec(app.text)[1]);
  expect(JSON.parse(fields.manifest).hook_attributes.url).toBe(relay.url);
  await app.stop();
});

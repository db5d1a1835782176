import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { z } from "zod";
import { ConvergeError, messageOf } from "../../core/errors.js";
import { openRelay } from "../relay.js";
import { listenFailure, saveDotEnv, setupFrom, withDotEnv, type Setup } from "../settings.js";
import { hostOf, isLoopback, manifestOf, mayReach, readTemplate } from "./manifest.js";
import { formPage, problemPage, type HtmlPage } from "./pages.js";

const callbackPath = "/registered";
const pollSeconds = 10;

const Created = z.object({ id: z.int(), pem: z.string(), webhook_secret: z.string().nullish(), html_url: z.url() });
type Created = z.infer<typeof Created>;

/** GitHub's manifest flow. Resolves once the App exists, its credentials are in `.env`, and the port is free again. */
export async function register(given: NodeJS.ProcessEnv): Promise<void> {
  const setup = setupFrom(withDotEnv(given));
  const template = readTemplate();
  const problem = whyNotReady(setup, given);
  if (problem) throw new ConvergeError(problem);
  // Tried now, so that neither fails only after GitHub has created the App.
  if (setup.relayUrl) (await openRelay(setup.relayUrl))();
  saveDotEnv({});
  const state = randomBytes(16).toString("hex");
  const owner = setup.organisation ? `/organizations/${setup.organisation}` : "";
  const formUrl = `${setup.enterpriseUrl ?? "https://github.com"}${owner}/settings/apps/new?state=${state}`;
  let creating: Promise<Created> | undefined;

  async function answer(request: IncomingMessage): Promise<HtmlPage> {
    const { origin, pathname, searchParams } = new URL(request.url ?? "/", originOf(request));
    if (request.method !== "GET" || !["/", "/probot", callbackPath].includes(pathname)) {
      return problemPage(404, "Converge is not registered yet.");
    }
    // Whoever registers the App gets to spend this server's model keys.
    const mayRegister = isSame(searchParams.get("state"), state) || (pathname !== callbackPath && isLocal(request));
    if (!mayRegister) return problemPage(403, "Start from the address that Converge printed, with its ?state=… part.");

    const delivery = deliveryFor(setup, origin);
    if (pathname !== callbackPath) {
      return formPage(formUrl, manifestOf(template, origin + callbackPath, delivery.webhookUrl), delivery.description);
    }
    // A code works once, so the answer is kept: if saving fails, reloading the page tries again.
    const created = await (creating ??= convert(setup, searchParams.get("code") ?? "").catch((error: unknown) => {
      creating = undefined;
      throw error;
    }));
    saveDotEnv(variablesOf(created, setup, delivery.polls));
    return { status: 302, location: `${created.html_url}/installations/new` };
  }

  const server = createServer((request, response) => {
    void answer(request)
      .catch((error: unknown) => problemPage(error instanceof ConvergeError ? 502 : 400, messageOf(error)))
      .then(({ status, html, location }) => {
        if (location) response.on("close", () => server.emit("registered", location));
        if (location && request.socket.destroyed) server.emit("registered", location);
        const headers = { "content-type": "text/html; charset=utf-8", "x-frame-options": "DENY", connection: "close" };
        response
          .writeHead(status, { ...headers, "cache-control": "no-store", ...(location && { location }) })
          .end(html);
      });
  });
  await once(server.listen(setup.port, setup.host), "listening").catch((error: unknown) => {
    throw listenFailure(error, setup);
  });

  const host = ["0.0.0.0", "::"].includes(setup.host) ? "localhost" : setup.host.replace(/.*:.*/, "[$&]");
  const address = `http://${host}:${setup.port}`;
  console.log(`Converge is not registered as a GitHub App yet.

  1. Open ${address}/?state=${state} and choose "Register GitHub App".
     For an organisation's App, first restart with GH_ORG=<its name>.
  2. Name the App, and install it on your repositories. Converge then starts by itself.
  3. In the branch's rules, require the status converge/gate from this App.

${deliveryFor(setup, address).description}`);

  const [installUrl] = (await once(server, "registered")) as [string];
  await new Promise((closed) => server.close(closed).closeAllConnections());
  console.log(`\nThe App is registered, and its credentials are in .env. Install it at ${installUrl}\n`);
}

/** A setting that would otherwise fail only after GitHub has created the App. */
function whyNotReady(setup: Setup, given: NodeJS.ProcessEnv): string | undefined {
  const { env, publicUrl, relayUrl } = setup;
  if (env.NODE_ENV === "production" || env.PRIVATE_KEY || env.PRIVATE_KEY_PATH) {
    return "APP_ID is not set. Set it to the App ID in the App's settings. To register a new App, start with no private key and outside production.";
  }
  if (publicUrl && !mayReach(setup, publicUrl)) {
    return "CONVERGE_PUBLIC_URL is not an address that GitHub can reach. Correct it, or unset it to poll instead.";
  }
  if ((publicUrl ?? relayUrl) && given.WEBHOOK_SECRET?.trim()) {
    return "WEBHOOK_SECRET is set, and would hide the secret that GitHub gives the new App. Unset it.";
  }
  if (!(publicUrl ?? relayUrl) && Number(given.CONVERGE_POLL_SECONDS?.trim() || NaN) === 0) {
    return "CONVERGE_POLL_SECONDS is 0, so no event would arrive. Unset it, or set CONVERGE_PUBLIC_URL.";
  }
}

/** How the App will hear of events, if its page is opened at `origin`. */
function deliveryFor(setup: Setup, origin: string): { webhookUrl?: string; polls: boolean; description: string } {
  const { relayUrl, publicUrl, webhookPath } = setup;
  if (relayUrl) {
    const description = `Webhooks will pass through ${new URL(relayUrl).host}, where anyone with the channel's address can read them.`;
    return { webhookUrl: relayUrl, polls: false, description };
  }
  const base = (publicUrl ?? origin).replace(/\/+$/, "");
  const webhookUrl = base.endsWith(webhookPath) ? base : base + webhookPath;
  const sends = `GitHub will send webhooks to ${webhookUrl}.`;
  if (publicUrl) return { webhookUrl, polls: false, description: sends };
  // An address that a browser can reach may still be closed to GitHub.
  if (mayReach(setup, origin)) {
    const description = `${sends} Converge will also poll, until you remove CONVERGE_POLL_SECONDS from .env.`;
    return { webhookUrl, polls: true, description };
  }
  const description =
    "With no public address, the App will have no webhook, and Converge will poll GitHub. For webhooks, restart with CONVERGE_PUBLIC_URL=https://<your host>.";
  return { polls: true, description };
}

async function convert({ baseUrl }: Setup, code: string): Promise<Created> {
  try {
    const response = await fetch(`${baseUrl}/app-manifests/${encodeURIComponent(code)}/conversions`, {
      method: "POST",
      headers: { accept: "application/vnd.github+json" },
      signal: AbortSignal.timeout(60_000),
    });
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    const { data } = Created.safeParse(await response.json().catch(() => undefined));
    if (!data) throw new Error("its answer was cut off");
    return data;
  } catch (error) {
    throw new ConvergeError(
      `GitHub did not hand over the App's credentials (${messageOf(error)}). Reload this page. If that fails too, delete the App on GitHub and register again.`,
    );
  }
}

function variablesOf({ id, pem, webhook_secret }: Created, setup: Setup, polls: boolean): Record<string, string> {
  // So that a plain `npm start` serves the same App in the same way.
  const kept = ["GHE_HOST", "GHE_PROTOCOL", "WEBHOOK_PATH", "WEBHOOK_PROXY_URL"].flatMap((name) => {
    const value = setup.env[name];
    return value && value !== withDotEnv({})[name] ? [[name, value] as const] : [];
  });
  return {
    APP_ID: String(id),
    // On one line, which every reader of such files takes.
    PRIVATE_KEY: Buffer.from(pem).toString("base64"),
    ...(webhook_secret && { WEBHOOK_SECRET: webhook_secret }),
    ...(polls && { CONVERGE_POLL_SECONDS: String(setup.pollSeconds || pollSeconds) }),
    ...Object.fromEntries(kept),
  };
}

function originOf({ headers }: IncomingMessage): string {
  const forwarded = (name: string) =>
    String(headers[`x-forwarded-${name}`] ?? "")
      .split(",")[0]
      ?.trim();
  return `${forwarded("proto") === "https" ? "https" : "http"}://${forwarded("host") || headers.host}`;
}

/** From a browser on this machine, and not through a proxy or a name that someone else points here. */
const isLocal = (request: IncomingMessage) =>
  isLoopback(request.socket.remoteAddress ?? "") &&
  isLoopback(hostOf(originOf(request))) &&
  !Object.keys(request.headers).some((name) => /forwarded|real-ip/.test(name));

function isSame(given: string | null, secret: string): boolean {
  const [a, b] = [Buffer.from(given ?? ""), Buffer.from(secret)];
  return a.length === b.length && timingSafeEqual(a, b);
}

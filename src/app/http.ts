import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { MainServices } from "./services.js";

/** GitHub sends at most 25 MB. */
const longestBody = 26 * 2 ** 20;
const mostHeld = 2 * longestBody;

/** Probot reads any body whole before it checks the signature, so a stranger could fill the memory. */
export function boundBodies(server: Server): void {
  let held = 0;
  server.on("request", (request) => {
    let size = 0;
    request.on("close", () => (held -= size));
    request.on("data", ({ length }: Buffer) => {
      size += length;
      held += length;
      // Ordinary deliveries still pass while large ones use up the room.
      if (size > longestBody || (held > mostHeld && size > 2 ** 18)) request.destroy(new Error("Too large."));
    });
  });
  server.requestTimeout = server.headersTimeout = 30_000;
  // A proxy in front keeps idle connections for a minute, and a delivery sent on one that is closing is lost.
  server.keepAliveTimeout = 75_000;
  server.maxConnections = 2000;
}

/** An App that Probot's own page registered has the server's root as its webhook URL. */
export function acceptAtRoot(server: Server, webhookPath: string): void {
  server.prependListener("request", (request: IncomingMessage) => {
    if (request.method === "POST" && request.url === "/") request.url = webhookPath;
  });
}

/** Gives whether the request was one for health or metrics. */
export async function answerProbe(
  request: IncomingMessage,
  response: ServerResponse,
  { queue, metrics }: MainServices,
): Promise<boolean> {
  const path = request.url?.split("?")[0];
  if (path !== "/healthz" && path !== "/metrics") return false;
  const load = await queue.load().catch(() => undefined);
  if (path === "/healthz") {
    const body = JSON.stringify(load ?? { problem: "Redis does not answer." });
    response.writeHead(load ? 200 : 503, { "content-type": "application/json" }).end(body);
  } else {
    metrics.jobs.reset();
    for (const [state, count] of Object.entries(load ?? {})) metrics.jobs.set({ state }, count);
    const body = await metrics.registry.metrics();
    response.writeHead(200, { "content-type": metrics.registry.contentType }).end(body);
  }
  return true;
}

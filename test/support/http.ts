import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { atEnd } from "./scratch.js";

const handlers = new Map();

async function answer(origin, request, text) {
  let reply;
  try {
    reply = await handlers.get(origin)(request, await text);
  } catch (error) {
    reply = { status: 500, body: { message: error.stack } };
  }
  const { drop, status = 200, headers, body = "" } = reply;
  const raw = typeof body === "string" || Buffer.isBuffer(body);
  return {
    drop,
    status,
    headers: { "content-type": `${raw ? "text/plain" : "application/json"}; charset=utf-8`, ...headers },
    body: raw ? body : JSON.stringify(body),
  };
}

/** `fetch` for the servers of this process, with no socket between: faster, and in a fixed order. */
export async function fetchInProcess(url, { method = "GET", headers, body } = {}) {
  const { origin, pathname, search } = new URL(url);
  if (!handlers.has(origin)) throw new Error(`No server of this process is at ${origin}`);
  const request = { method, url: pathname + search, headers: Object.fromEntries(new Headers(headers)) };
  const reply = await answer(origin, request, body ?? "");
  if (reply.drop) throw new TypeError("fetch failed");
  if (reply.status === 302) return fetchInProcess(reply.headers.location);
  return Object.defineProperty(new Response(reply.status === 204 ? null : reply.body, reply), "url", { value: url });
}

/**
 * A loopback server. `handle(request, text)` gives `{ status, headers, body }`, or `{ drop: true }` to hang up. It closes
 * when the test file ends, unless it is `lasting`, for a module that many test files share.
 */
export async function serve(handle, { lasting = false } = {}) {
  const server = createServer(async (request, response) => {
    const { drop, status, headers, body } = await answer(url, request, buffer(request).then(String));
    if (drop) request.socket.destroy();
    else response.writeHead(status, headers).end(body);
  });
  // Synchronous git calls can stall the loop past Node's default, which would reset a socket about to be reused.
  server.keepAliveTimeout = 0;
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  server.unref();
  const { port } = server.address();
  const url = `http://127.0.0.1:${port}`;
  handlers.set(url, handle);

  const close = () =>
    new Promise((resolve) => {
      if (server.listening) handlers.delete(url);
      server.close(() => resolve(undefined));
      server.closeAllConnections();
    });
  if (lasting) server.on("connection", (socket) => socket.unref());
  else atEnd(close);
  return { port, url, close };
}

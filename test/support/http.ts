import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { atEnd } from "./scratch.js";

/** A loopback server. `handle(request, text)` gives `{ status, headers, body }`, or `{ drop: true }` to hang up. */
export async function serve(handle) {
  const server = createServer(async (request, response) => {
    let reply;
    try {
      reply = await handle(request, (await buffer(request)).toString());
    } catch (error) {
      reply = { status: 500, body: { message: error.stack } };
    }
    if (reply.drop) return void request.socket.destroy();
    const { status = 200, headers, body = "" } = reply;
    const raw = typeof body === "string" || Buffer.isBuffer(body);
    response.writeHead(status, {
      "content-type": `${raw ? "text/plain" : "application/json"}; charset=utf-8`,
      ...headers,
    });
    response.end(raw ? body : JSON.stringify(body));
  });
  // Synchronous git calls can stall the loop past Node's default, which would reset a socket about to be reused.
  server.keepAliveTimeout = 0;
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  server.unref();

  const close = () =>
    new Promise((resolve) => {
      server.close(() => resolve(undefined));
      server.closeAllConnections();
    });
  atEnd(close);
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}`, close };
}

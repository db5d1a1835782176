// Sends and times deliveries in a process of its own: the local GitHub's git calls would stall the clock.
import { createHmac, randomUUID } from "node:crypto";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

/** On a connection of its own, as GitHub sends it. */
function deliver(url, secret, { event, body }) {
  const headers = {
    "content-type": "application/json",
    "x-github-event": event,
    "x-github-delivery": randomUUID(),
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
  const start = performance.now();
  return new Promise((resolve) => {
    const end = (status) => resolve({ status, start, ms: performance.now() - start });
    request(url, { method: "POST", headers, agent: false }, (response) => end(response.resume().statusCode))
      .on("error", () => end(0))
      .end(body);
  });
}

process.on("message", async ({ url, secret, deliveries, gap }) => {
  const start = Date.now() + 200;
  process.send(start);
  const acks = [];
  for (const [index, delivery] of deliveries.entries()) {
    const early = start + index * gap - Date.now();
    if (early > 0) await sleep(early);
    acks.push(deliver(url, secret, delivery));
  }
  process.send(await Promise.all(acks));
});
process.send("ready");

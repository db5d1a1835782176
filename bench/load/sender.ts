// Sends and times deliveries in a process of its own: the local GitHub's git calls would stall the clock.
import { createHmac, randomUUID } from "node:crypto";
import { request } from "node:http";

process.on("message", ({ url, secret, event, body }) => {
  const headers = {
    "content-type": "application/json",
    "x-github-event": event,
    "x-github-delivery": randomUUID(),
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
  const start = performance.now();
  const report = (status) => process.send({ status, start, ms: performance.now() - start });
  request(`${url}/api/github/webhooks`, { method: "POST", headers }, (response) => report(response.resume().statusCode))
    .on("error", () => report(0))
    .end(body);
});
process.send("ready");

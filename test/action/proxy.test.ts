import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { typo } from "../scenarios/changes.js";
import { stage, verdict } from "../scenarios/stage.js";
import { afterTest } from "../support/scratch.js";

test("the Action reaches GitHub through the runner's proxy", async () => {
  const t = await stage("Action");
  const hosts = new Set();
  const proxy = createServer().on("connect", ({ url }, socket) => {
    hosts.add(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const github = connect(t.gh.port, "127.0.0.1");
    for (const end of [socket, github]) end.on("error", () => {});
    socket.pipe(github).pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  afterTest(() => void proxy.close());

  const pr = t.gh.open({ files: typo });
  pr.check("test");
  // The toolkit uses no proxy for a loopback address, so GitHub gets a name that only the proxy knows.
  const env = {
    GITHUB_API_URL: "http://github.invalid",
    http_proxy: `http://127.0.0.1:${proxy.address().port}`,
  };
  await t.send("pull_request", "opened", pr, { env, inputs: { "pull-request": pr.number } });
  expect([verdict(pr), ...hosts]).toEqual(["pass", "github.invalid:80"]);
});

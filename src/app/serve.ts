import { Probot, ProbotOctokit, Server } from "probot";
import { ConvergeError } from "../core/errors.js";
import { hintsOf, type Hint } from "../engine/events.js";
import { gatePull } from "../engine/pull.js";
import { targetsOf } from "../engine/targets.js";
import type { PullWorld } from "../engine/world.js";
import { githubOf } from "../github/client.js";
import { explain } from "../github/errors.js";
import { modelsFrom } from "../models/index.js";

export async function serve(env: NodeJS.ProcessEnv): Promise<void> {
  if (!env.WEBHOOK_SECRET) throw new ConvergeError("WEBHOOK_SECRET is not set. Set it to the App's webhook secret.");
  const server = new Server({
    host: env.HOST,
    port: Number(env.PORT),
    Probot: Probot.defaults({
      appId: env.APP_ID,
      privateKey: env.PRIVATE_KEY,
      secret: env.WEBHOOK_SECRET,
      baseUrl: env.GHE_HOST && `${env.GHE_PROTOCOL ?? "https"}://${env.GHE_HOST}/api/v3`,
      Octokit: ProbotOctokit.defaults((options: object) => ({
        ...options,
        throttle: { enabled: false },
        retry: { enabled: false },
      })),
    }),
  });
  let queued = 0;
  let line = Promise.resolve();

  await server.load((app, { addHandler }) => {
    async function run(hint: Hint, installation: number, owner: string, repo: string): Promise<void> {
      const world: PullWorld = {
        github: githubOf(await app.auth(installation), owner, repo),
        models: modelsFrom(env),
        env,
        now: Date.now,
        progress: (step) => app.log.debug(step),
        warn: (message) => app.log.warn(message),
        patience: { tries: 3, pause: 200, longestWait: 2000 },
        pushesStartCi: true,
      };
      for (const target of await targetsOf(hint, world)) {
        const outcome = await gatePull(target, world);
        for (const number of outcome.kind === "closed" ? outcome.siblings : []) await gatePull({ number }, world);
      }
    }
    app.onAny(({ name, payload }) => {
      const { installation, repository } = payload as {
        installation: { id: number };
        repository: { full_name: string };
      };
      for (const hint of hintsOf(name, payload)) {
        const [owner = "", repo = ""] = repository.full_name.split("/");
        queued++;
        line = line
          .then(() => run(hint, installation.id, owner, repo))
          .catch((error: unknown) => app.log.error(explain(error)))
          .finally(() => queued--);
      }
    });
    addHandler(
      (request, response) => request.url === "/healthz" && !!response.end(JSON.stringify({ queued, running: 0 })),
    );
  });
  await server.start();
}

import { startApp } from "../support/run.js";
import { startRepository, until } from "./setup.js";

test("a mandatory owner's config is an error while it is missing, and a push to it reaches every repository", async () => {
  const gh = await startRepository();
  const pull = gh.open();
  const app = await startApp(gh, { env: { CONVERGE_REQUIRE_OWNER_CONFIG: "true" } });
  await app.idle();
  expect(pull.status().state).toBe("error");

  function pushOwnerConfig(text) {
    gh.ownerRepo({ ".github/converge.yml": text });
    return app.deliver("push", {
      ref: "refs/heads/main",
      commits: [{ modified: [".github/converge.yml"] }],
      repository: { name: ".github", default_branch: "main", owner: { login: gh.owner } },
      installation: { id: gh.app.installationId },
    });
  }
  await pushOwnerConfig("sensitivity: low\n");
  await until(() => pull.status().state === "success");
  await pushOwnerConfig("sensitivity: nonsense\n");
  await until(() => pull.status().state === "error");
  await app.close();
});

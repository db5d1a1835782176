import { setTimeout as sleep } from "node:timers/promises";
import { faults } from "../support/github/index.js";
import { startApp } from "../support/run.js";
import { isPullQuery, risky, startRepository, startSlowModels, summariesOn, tell, until } from "./setup.js";

/** What holds for every queue. `backend()` gives the variables that choose one. */
export function behaviour(backend) {
  let gh, app;

  async function start(env = {}) {
    app = await startApp(gh, { env: { ...(await backend()), ...env } });
    await app.idle();
  }
  async function settled(options?) {
    const pull = gh.open(options);
    await tell(app, gh, pull);
    await app.idle();
    gh.requests.length = 0;
    return pull;
  }
  const pullQueries = () => gh.requests.filter(isPullQuery).length;
  const checked = (check, action = "completed") => app.deliver("check_run", gh.payload("check_run", action, check));

  /** Holds back the answer to the next look at a pull request, which is by then already out of date. */
  function holdGlance() {
    const hold = { reached: false };
    const released = new Promise((resolve) => (hold.release = resolve));
    function wait(request) {
      if (!isPullQuery(request) || hold.reached) return;
      hold.reached = true;
      return released;
    }
    gh.intercept(wait, { after: true });
    return hold;
  }

  beforeEach(async () => (gh = await startRepository()));
  afterEach(async () => {
    await app.close();
    expect(gh.violations).toEqual([]);
  });

  test("events during a run wait for it, and cause exactly one more", async () => {
    await start();
    const pull = await settled();
    const hold = holdGlance();
    await tell(app, gh, pull, "edited");
    await until(() => hold.reached);
    pull.check("build", "failure");
    for (let times = 0; times < 10; times++) await tell(app, gh, pull, "edited");
    await sleep(400);
    expect(pullQueries()).toBe(1);
    hold.release();
    await app.idle();
    expect(pullQueries()).toBe(2);
    expect(pull.status().state).toBe("failure");
  });

  test("merge-queue commits survive being merged with other events, and a retry", async () => {
    await start();
    const pull = await settled();
    const hold = holdGlance();
    await tell(app, gh, pull, "edited");
    await until(() => hold.reached);
    const first = pull.enqueue();
    gh.commit("main", { "other.md": "Other.\n" });
    const second = pull.enqueue();
    for (const group of [first, second]) {
      await app.deliver("merge_group", gh.payload("merge_group", "checks_requested", group));
      await tell(app, gh, pull, "edited");
    }
    gh.fail(isPullQuery, faults.serverError(), { times: 3 });
    hold.release();
    await until(() => [first, second].every((group) => group.status()?.state === "success"));
    expect(first.sha).not.toBe(second.sha);
  });

  test("check events that name no pull request share one lookup, and find a fork's", async () => {
    await start();
    gh.requests.length = 0;
    for (const name of ["build", "lint", "test"]) {
      await checked(gh.at("main").check(name, "failure"));
      await app.idle();
    }
    expect(gh.requests).toHaveLength(1);

    const pull = gh.open({ author: "dave", fork: true });
    await checked(pull.check("build", "failure"));
    await app.idle();
    expect(pull.status().state).toBe("failure");
  });

  test("a pull request that opens on a commit already looked up still hears of its checks", async () => {
    await start();
    const headSha = gh.commit("topic", { "docs/a.md": "A.\n" });
    const report = (state) =>
      app.deliver("status", gh.payload("status", undefined, gh.at(headSha).setStatus("ci", state)));
    await report("pending");
    await app.idle();
    const pull = await settled({ branch: "topic" });
    await report("success");
    await app.idle();
    expect(pull.status().state).toBe("success");
  });

  test("passing checks cost nothing until few are left, and a failing one is seen at once", async () => {
    await start();
    const pull = gh.open();
    for (const name of "abcdef") pull.check(name, "in_progress");
    await tell(app, gh, pull);
    await app.idle();
    async function finish(name, result) {
      gh.requests.length = 0;
      await checked(pull.check(name, result));
      await app.idle();
      return [pullQueries(), pull.status().state];
    }
    expect(await finish("a", "success")).toEqual([0, "pending"]);
    expect(await finish("b", "failure")).toEqual([1, "failure"]);
    expect(await finish("b", "in_progress")).toEqual([1, "pending"]);
    expect(await finish("b", "success")).toEqual([0, "pending"]);
    expect(await finish("c", "skipped")).toEqual([0, "pending"]);
    pull.check("d", "success"); // Its webhook is lost.
    expect(await finish("e", "success")).toEqual([0, "pending"]);
    expect(await finish("f", "success")).toEqual([1, "success"]);
    expect(await finish("a", "in_progress")).toEqual([1, "pending"]);
  });

  test("the last required check turns the gate green while others still run", async () => {
    gh.protect({ checks: ["a"] });
    await start();
    const pull = gh.open();
    for (const name of "abcd") pull.check(name, "in_progress");
    await tell(app, gh, pull);
    await app.idle();
    await checked(pull.check("a"));
    await app.idle();
    expect(pull.status().state).toBe("success");
  });

  test("closing a pull request refreshes the one that shares its head", async () => {
    await start();
    const draft = await settled({ draft: true });
    const twin = await settled({ branch: "twin", headSha: draft.head });
    expect(twin.status().state).toBe("pending");
    draft.close();
    await tell(app, gh, draft, "closed");
    await app.idle();
    expect(twin.status().state).toBe("success");
  });

  test("a grace period ends with no event, and does not count as queued meanwhile", async () => {
    gh.commit("main", { ".github/converge.yml": "checks:\n  graceSeconds: 5\n" });
    await start();
    const pull = gh.open();
    await checked(pull.check("build"));
    await app.idle();
    expect(pull.status().state).toBe("pending");
    await until(() => pull.status().state === "success");
  });

  test("pull requests that no webhook announced are swept up at the start and on installation", async () => {
    const early = gh.open();
    await start();
    expect(early.status().state).toBe("success");
    const late = gh.open();
    await app.deliver("installation_repositories", gh.payload("installation_repositories", "added"));
    await app.idle();
    expect(late.status().state).toBe("success");
  });

  test("an outage is retried, and a comment whose answer was lost is not posted again", async () => {
    await start();
    gh.fail(isPullQuery, faults.serverError(), { times: 3 });
    gh.fail("issues/create-comment", faults.serverError(), { after: true });
    const pull = gh.open();
    await tell(app, gh, pull);
    await until(() => pull.status()?.state === "success");
    expect(summariesOn(pull)).toHaveLength(1);
  });

  test("a rate limit pauses the whole installation, and nothing is lost", async () => {
    await start();
    gh.requests.length = 0;
    gh.fail(isPullQuery, faults.rateLimit(403, 4));
    const [first, second] = [gh.open(), gh.open()];
    await tell(app, gh, first);
    await until(async () => (await (await fetch(`${app.url}/metrics`)).text()).includes('status="403"'));
    await tell(app, gh, second);
    await until(() => [first, second].every((pull) => pull.status()?.state === "success"));
    // The diff is asked for beside the query that is refused.
    const [refused, next] = gh.requests.filter(isPullQuery);
    expect(next.at - refused.at).toBeGreaterThanOrEqual(3900);
  });

  test("when little of the hourly limit is left, sweeps leave it to webhooks", async () => {
    const reset = String(Math.ceil(Date.now() / 1000) + 600);
    const headers = { "x-ratelimit-limit": "5000", "x-ratelimit-remaining": "900", "x-ratelimit-reset": reset };
    gh.intercept(({ actor }, reply) => actor && { status: 200, ...reply, headers: { ...reply.headers, ...headers } }, {
      after: true,
    });
    const unannounced = gh.open();
    await start();
    expect((await settled()).status().state).toBe("success");
    expect(unannounced.status()).toBeUndefined();
  });

  test("a first sweep stops short of the write limit, and a new pull request and a hold go through", async () => {
    const old = Array.from({ length: 40 }, () => gh.open());
    // The hour's limit is the one that a slow machine cannot outlast.
    await start({ CONVERGE_WRITES_PER_HOUR: "80" });
    const green = old.filter((pull) => pull.status()?.state === "success");
    expect(green.length).toBeGreaterThan(0);
    expect(green.length).toBeLessThan(40);
    expect(gh.writes().length).toBeLessThanOrEqual(64);

    const fresh = gh.open();
    green[0].comment("bob", "/converge hold");
    await Promise.all([tell(app, gh, fresh), tell(app, gh, green[0], "edited")]);
    await until(() => fresh.status()?.state === "success" && green[0].status().state !== "success");
    expect(app.logs).not.toContain('"level":"error"');
  });

  test("slow panels, more of them than there are slots, do not hold up a cheap run", async () => {
    const models = await startSlowModels();
    await start(models.env);
    const slow = Array.from({ length: 20 }, (_, index) => gh.open(risky(`login${index}`)));
    for (const pull of slow) await tell(app, gh, pull);
    await until(() => models.calls.length >= 3 * slow.length);
    const cheap = gh.open();
    await tell(app, gh, cheap);
    await until(() => cheap.status()?.state === "success");
    expect(slow.map((pull) => pull.status().description)).toEqual(slow.map(() => expect.stringMatching(/reviewing/)));
  });

  test("once the day's tokens are used, no model is called", async () => {
    const models = await startSlowModels();
    models.release();
    await start({ ...models.env, CONVERGE_DAILY_TOKENS: "0" });
    const pull = await settled(risky());
    expect(pull.summary()).toContain("today's tokens");
    expect(models.calls).toEqual([]);
  });

  test("SIGTERM lets a run finish", async () => {
    const models = await startSlowModels();
    await start(models.env);
    const pull = gh.open(risky());
    await tell(app, gh, pull);
    await until(() => models.calls.length > 0);
    const stopped = app.stop();
    await until(() => app.logs.includes("Finishing the runs"));
    models.release();
    expect((await stopped).code).toBe(0);
    expect(pull.status().description).not.toMatch(/reviewing/);
  });

  test("a run that outlasts the drain is cut off with no error shown, and the next start finishes it", async () => {
    const models = await startSlowModels();
    await start({ ...models.env, CONVERGE_DRAIN_SECONDS: "1" });
    const pull = gh.open(risky());
    await tell(app, gh, pull);
    await until(() => models.calls.length > 0);
    expect((await app.stop()).code).toBe(0);
    expect(pull.status()).toMatchObject({ state: "pending", description: expect.stringMatching(/reviewing/) });
    expect(app.logs).toContain("The App is shutting down.");
    expect(app.logs).not.toContain("GitHub did not answer");

    models.release();
    await start(models.env);
    expect(pull.status().description).not.toMatch(/reviewing/);
    expect(summariesOn(pull)).toHaveLength(1);
  });
}

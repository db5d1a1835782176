import { describeError, GraphqlFailure } from "../../src/github/errors.js";
import { listOpenPulls } from "../../src/github/open-pulls.js";
import { readPull } from "../../src/github/snapshot.js";
import { runCli } from "../support/run.js";
import { typo, workflowChange } from "./changes.js";
import { engineDeps } from "./deps.js";
import { stage, verdict } from "./stage.js";

const json = { "content-type": "application/json" };
const broken = {
  "cut off": { status: 200, headers: json, body: '{"permis' },
  null: { status: 200, headers: json, body: "null" },
  empty: { status: 200, headers: json, body: "" },
  "of the wrong shape": { status: 200, body: { data: {} } },
};

describe.each(Object.entries(broken))("an answer that is %s", (_, reply) => {
  test.each([
    "graphql",
    "repos/get-collaborator-permission-level",
    "repos/get-branch-rules",
    "repos/get-branch",
    "repos/list-activities",
  ])("from %s is tried again, and marks nothing as handled", async (operation) => {
    const t = await stage();
    const pr = await t.open(typo);
    const hold = pr.comment("bob", "/converge hold");
    pr.review("bob");
    const mend = t.gh.fail(operation, reply, { times: 99 });
    await expect(t.look(pr)).rejects.toThrow("cut off or of the wrong shape");
    expect([hold.reactions, pr.status().state]).toEqual([[], operation === "graphql" ? "success" : "error"]);

    mend();
    t.gh.fail(operation, reply);
    await t.look(pr);
    expect(verdict(pr)).toBe("needs-human");
  });
});

test.each([
  { type: "RESOURCE_LIMITS_EXCEEDED", message: "Resource limits for this query exceeded." },
  { message: "We couldn't respond to your request in time." },
])("a query that is too heavy is asked in smaller pages: $message", async (error) => {
  const t = await stage();
  const pr = t.gh.open({ files: typo });
  for (let n = 0; n < 30; n++) pr.comment("dave", "Hello.");
  pr.comment("bob", "/converge hold");
  t.gh.intercept(({ body }) => (body?.variables?.size > 20 ? { status: 200, body: { errors: [error] } } : undefined));
  await t.look(pr);
  expect(verdict(pr)).toBe("needs-human");
});

test.each(["text", "entries"])("rules whose answer lacks `%s` are read again", async (field) => {
  const t = await stage("engine", { config: "humanDomain: { paths: [billing/**] }" });
  const pr = t.gh.open({ files: { "billing/rates.md": "Ten.\n" } });
  pr.check("test");
  const without = (key, value) => (key === field ? undefined : value);
  let queries = 0;
  t.gh.intercept(
    ({ body }, reply) =>
      body?.query?.includes("entries") && queries++ === 0
        ? { status: 200, body: JSON.parse(JSON.stringify(reply.body, without)) }
        : undefined,
    { after: true },
  );
  await t.look(pr);
  expect([verdict(pr), queries > 1]).toEqual(["needs-human", true]);
});

test("a dry run on someone else's repository goes on, and says what it could not know", async () => {
  const t = await stage();
  const pr = t.gh.open({ files: typo });
  pr.review("bob", "REQUEST_CHANGES", "No.");
  const refusal = { status: 403, body: { message: "Must have push access to view collaborator permission." } };
  t.gh.fail("repos/get-collaborator-permission-level", refusal, { times: 9 });
  const env = { GITHUB_TOKEN: t.gh.tokenFor("dave"), GITHUB_API_URL: t.gh.url };
  const { code, stdout } = await runCli(["pr", "acme/widgets#1"], { env });
  expect([code, stdout]).toEqual([1, expect.stringContaining("may not ask who has write access")]);
});

test("a fine-grained token is told to use another, not to grant what it cannot have", () => {
  const message = "Resource not accessible by personal access token";
  const failure = new GraphqlFailure({ type: "FORBIDDEN", path: ["commit", "statusCheckRollup"], message }, {});
  expect(describeError(failure)).toContain("classic token");
});

describe("the owner's config", () => {
  const billing = { "billing/rates.md": "Ten.\n" };
  const notesOn = async (t, pr) => (await t.look(pr)).report.notes.join();

  test("lies under the repository's, and the report says that it was read", async () => {
    const t = await stage("engine", { config: "humanDomain: { paths: ['!billing/**'] }" });
    t.gh.ownerRepo({ ".github/converge.yml": "humanDomain: { paths: [billing/**] }" });
    const pr = await t.open(billing);
    expect([verdict(pr), await notesOn(t, pr)]).toEqual([
      "needs-human",
      expect.stringContaining("repository was read"),
    ]);
  });

  test("that a token cannot see is said to be unread, and can be made mandatory", async () => {
    const t = await stage();
    const pr = await t.open(workflowChange);
    expect(await notesOn(t, pr)).toContain("this token cannot see it");
    await expect(t.look(pr, { requireOwnerConfig: true })).rejects.toThrow("mandatory");
    expect(pr.status().state).toBe("error");
  });
});

test.each([".github/Converge.yml", ".converge.yml"])("%s is an error that its renaming cures", async (path) => {
  const t = await stage();
  t.gh.commit("main", { ".github/converge.yml": null, [path]: "sensitivity: high\n" });
  const pr = t.gh.open({ files: typo });
  await expect(t.look(pr)).rejects.toThrow(`${path} is not read. Rename it`);
  const rename = t.gh.open({ files: { [path]: null, ".github/converge.yml": "sensitivity: high\n" } });
  rename.review("bob");
  await t.look(rename);
  expect(verdict(rename)).toBe("pass");
});

describe("a second page that is cut off is not taken for the end of the list", () => {
  test("of comments", async () => {
    const t = await stage();
    const pr = await t.open(typo);
    for (let n = 0; n < 100; n++) pr.comment("dave", "Hello.");
    pr.comment("bob", "/converge hold");
    const mend = t.gh.fail(({ body }) => body?.variables?.after, broken["cut off"], { times: 99 });
    await expect(t.look(pr)).rejects.toThrow("cut off or of the wrong shape");
    mend();
    await t.look(pr);
    expect(verdict(pr)).toBe("needs-human");
  });

  test("of a branch's rules", async () => {
    const t = await stage();
    const pr = t.gh.open({ files: typo });
    const pages = [{ status: 200, body: Array(100).fill({ type: "deletion" }) }, broken["cut off"]];
    let count = 0;
    t.gh.intercept(({ operation }) => (operation === "repos/get-branch-rules" ? pages[count++ % 2] : undefined));
    await expect(t.look(pr)).rejects.toThrow("cut off or of the wrong shape");
  });
});

describe("a null that GitHub's schema allows", () => {
  /** Reads a held pull request, with `edit` applied to the repository in each GraphQL answer. */
  async function edited(edit) {
    const { gh } = await stage();
    const pr = gh.open({ files: typo });
    const hold = pr.comment("bob", "/converge hold");
    const github = engineDeps(gh, {}).github;
    github.client.hook.after("request", ({ data }) => void edit(data.data.repository));
    return { github, hold, read: () => readPull(github, pr.number) };
  }

  test("is skipped where it hides nothing", async () => {
    const { read } = await edited(({ pullRequest: pull }) => {
      const { commit } = pull.commits.nodes[0];
      for (const list of [pull.labels, pull.commits, commit.associatedPullRequests]) list.nodes.push(null);
    });
    expect(await read()).toMatchObject({ labels: [], siblings: [] });
  });

  test("in place of a comment's id does not hide the comment", async () => {
    const { read, hold } = await edited(({ pullRequest }) => (pullRequest.comments.nodes[0].fullDatabaseId = null));
    expect((await read()).comments).toMatchObject([{ id: hold.id, body: "/converge hold" }]);
  });

  test.each(["comments", "reviews", "reviewThreads", "retargets", "forcePushes", "history"])(
    "among the %s fails the read",
    async (list) => {
      const { read } = await edited(({ pullRequest }) => pullRequest[list].nodes.push(null));
      await expect(read()).rejects.toThrow(`wrong shape at repository.pullRequest.${list}`);
    },
  );

  test("among the open pull requests is skipped only if the caller allows it", async () => {
    const { github } = await edited(({ pullRequests }) => pullRequests.nodes.push(null));
    expect(await listOpenPulls(github, { skipUnreadable: true })).toMatchObject([{ number: 1 }]);
    await expect(listOpenPulls(github)).rejects.toThrow("an open pull request was missing");
  });
});

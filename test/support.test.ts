import { getOctokit } from "@actions/github";
import Anthropic from "@anthropic-ai/sdk";
import { Octokit } from "@octokit/core";
import OpenAI from "openai";
import { createProbot } from "probot";
import { faults, startGitHub } from "./support/github/index.js";
import { cutOff, startModels } from "./support/models.js";
import { makeRepo } from "./support/repo.js";

const numbered = (count, edits = {}) =>
  Array.from({ length: count }, (_, i) => `${edits[i + 1] ?? `line ${i + 1}`}\n`).join("");
const silent = { debug() {}, info() {}, warn() {}, error() {} };
const statusOf = (request) =>
  request.then(
    ({ status }) => status,
    ({ status }) => status,
  );
const repo = { owner: "acme", repo: "widgets" };
const pull = { ...repo, pull_number: 1 };
const issue = { ...repo, issue_number: 1 };

describe("the local GitHub", () => {
  let gh, pr, api;
  const client = (auth, prefix = "") => getOctokit(auth, { baseUrl: gh.url + prefix, log: silent, request: {} });
  const query = (fields, octokit = api) =>
    octokit
      .graphql(`{ repository(owner: "acme", name: "widgets") { pullRequest(number: 1) { ${fields} } } }`)
      .then(({ repository }) => repository.pullRequest);

  beforeEach(async () => {
    gh = await startGitHub({ files: { "a.txt": numbered(40) } });
    pr = gh.open({ files: { "a.txt": numbered(40, { 5: "five", 30: "thirty" }) } });
    api = client(gh.token);
  });
  afterEach(async () => {
    await gh.close();
    expect(gh.violations).toEqual([]);
  });

  test("fails a whole review for one comment off the diff or across hunks", async () => {
    const review = (anchor) => {
      const comments = [{ line: 5 }, anchor].map((place) => ({ path: "a.txt", body: "Hm.", ...place }));
      return statusOf(api.rest.pulls.createReview({ ...pull, event: "COMMENT", body: "Notes", comments }));
    };
    expect([await review({ line: 18 }), await review({ start_line: 5, line: 30 })]).toEqual([422, 422]);
    expect(pr.threads).toEqual([]);
    expect(await review({ start_line: 29, line: 30 })).toBe(200);
  });

  test("limits bodies and status descriptions", async () => {
    const comment = (length) => statusOf(api.rest.issues.createComment({ ...issue, body: "x".repeat(length) }));
    const status = (description) =>
      statusOf(api.rest.repos.createCommitStatus({ ...repo, sha: pr.head, state: "success", description }));
    expect([await comment(65_536), await comment(65_537)]).toEqual([201, 422]);
    expect([await status("x".repeat(140)), await status("x".repeat(141)), await status("🎉")]).toEqual([201, 422, 422]);
  });

  test("pages files, stops at 3000, and withholds what is binary or too large", async () => {
    const many = Object.fromEntries(Array.from({ length: 3001 }, (_, i) => [`many/${i}.txt`, `${i}\n`]));
    pr.push({ ...many, "b é.png": Buffer.from([0, 1]), "big.txt": numbered(20_001) });
    const files = await api.paginate(api.rest.pulls.listFiles, { ...pull, per_page: 100 });
    expect(files).toHaveLength(3000);
    expect(files.filter((file) => !file.patch).map((file) => file.filename)).toEqual(["b é.png", "big.txt"]);
    expect(await statusOf(api.rest.pulls.get({ ...pull, mediaType: { format: "patch" } }))).toBe(406);
  });

  test("lists the root folder", async () => {
    expect((await api.rest.repos.getContent({ ...repo, path: "" })).data).toMatchObject([
      { path: "a.txt", type: "file" },
    ]);
  });

  test("works out mergeability from git and the branch's rules", async () => {
    const merging = async () => Object.values(await query("mergeable mergeStateStatus")).join(" ");
    gh.protect({ checks: ["converge/gate"], strict: true });
    pr.mergeableUnknown(1);
    expect([await merging(), await merging()]).toEqual(["UNKNOWN UNKNOWN", "MERGEABLE BLOCKED"]);
    gh.commit("main", { "b.txt": "b\n" });
    expect(await merging()).toBe("MERGEABLE BEHIND");
    pr.rebase();
    pr.setStatus("converge/gate", "success");
    expect(await merging()).toBe("MERGEABLE CLEAN");
    gh.commit("main", { "a.txt": numbered(40, { 5: "cinq" }) });
    expect(await merging()).toBe("CONFLICTING DIRTY");
  });

  test("moves a thread with its line, and outdates it when the line changes", async () => {
    const thread = pr.thread("lint[bot]", "a.txt", 30, "```suggestion\nXXX\n```");
    const read = async () =>
      (
        await query(
          "reviewThreads(first: 1) { nodes { line isOutdated comments(first: 1) { nodes { author { login } } } } }",
        )
      ).reviewThreads.nodes[0];
    pr.push({ "a.txt": `top\n${pr.read("a.txt")}` });
    expect(await read()).toEqual({ line: 31, isOutdated: false, comments: { nodes: [{ author: { login: "lint" } }] } });
    pr.applySuggestion(thread);
    expect(pr.read("a.txt")).toContain("line 29\nXXX\nline 31");
    expect(await read()).toMatchObject({ line: null, isOutdated: true });
  });

  test("holds each token to its permissions", async () => {
    pr.check("test");
    const readOnly = client(gh.tokenFor("actions", { readOnly: true }));
    await expect(readOnly.rest.issues.createComment({ ...issue, body: "Hi" })).rejects.toThrow(
      "not accessible by integration",
    );
    expect(await statusOf(api.rest.users.getAuthenticated())).toBe(403);
    const narrow = client(
      gh.tokenFor("actions", { permissions: { pull_requests: "read", checks: "read" } }),
      "/api/v3",
    );
    const fields =
      "number commits(last: 1) { nodes { commit { checkSuites(first: 5) { nodes { workflowRun { event } } } } } }";
    await expect(query(fields, narrow)).rejects.toMatchObject({
      errors: [{ type: "FORBIDDEN" }],
      data: { repository: { pullRequest: { number: 1 } } },
    });
  });

  test("gives an installation token only for the App's own JWT", async () => {
    const env = { APP_ID: String(gh.app.id), PRIVATE_KEY: gh.privateKey(), LOG_LEVEL: "fatal" };
    const probot = createProbot({ env, overrides: { baseUrl: `${gh.url}/api/v3` } });
    const installed = await probot.auth(gh.app.installationId);
    expect(await installed.graphql("{ viewer { login } }")).toEqual({ viewer: { login: "converge[bot]" } });
    expect(
      await statusOf(api.rest.apps.createInstallationAccessToken({ installation_id: gh.app.installationId })),
    ).toBe(401);
  });

  test("commits only on the expected head", async () => {
    const input = {
      branch: { repositoryNameWithOwner: gh.fullName, branchName: pr.branch },
      expectedHeadOid: pr.head,
      message: { headline: "Fix" },
      fileChanges: { additions: [{ path: "b.txt", contents: btoa("b\n") }] },
    };
    const commit = () =>
      api.graphql(
        "mutation($input: CreateCommitOnBranchInput!) { createCommitOnBranch(input: $input) { commit { oid } } }",
        { input },
      );
    expect((await commit()).createCommitOnBranch.commit.oid).toBe(pr.head);
    expect(pr.read("b.txt")).toBe("b\n");
    await expect(commit()).rejects.toMatchObject({ errors: [{ type: "STALE_DATA" }] });
  });

  test("records what GitHub's schemas forbid, and what it cannot answer", async () => {
    const fields = ["nonsense", "comments(first: 101) { totalCount }", "comments { nodes { id } }", "milestone { id }"];
    for (const field of fields) await expect(query(field)).rejects.toThrow();
    expect(await statusOf(api.rest.repos.createCommitStatus({ ...repo, sha: pr.head, state: "green" }))).toBe(422);
    expect(await statusOf(api.request("GET /repos/acme/widgets/nonsense"))).toBe(404);
    expect(gh.violations.splice(0)).toHaveLength(6);
  });

  test("fails a request before or after it takes effect", async () => {
    gh.fail("issues/create-comment", faults.rateLimit(429));
    gh.fail("issues/create-comment", faults.drop(), { after: true });
    for (const body of ["lost", "kept"])
      await expect(api.rest.issues.createComment({ ...issue, body })).rejects.toThrow();
    expect(pr.comments.map(({ body }) => body)).toEqual(["kept"]);
    expect(gh.writes().map(({ status }) => status)).toEqual([429, 0]);
  });

  test("lists no pull request in an event about a fork's commit", () => {
    const run = (subject) => gh.payload("workflow_run", "completed", subject.check("test")).workflow_run;
    expect(run(pr).pull_requests).toMatchObject([{ number: 1 }]);
    const fromFork = run(gh.open({ author: "stranger", fork: true }));
    expect(fromFork).toMatchObject({ pull_requests: [], head_repository: { full_name: "stranger/widgets" } });
  });
});

test("the local GitHub serves an existing clone's commits", async () => {
  const clone = makeRepo();
  const [baseSha, headSha] = [clone.commit({ "a.txt": "a\n" }), clone.commit({ "a.txt": "b\n" })];
  const gh = await startGitHub({ from: clone.dir });
  gh.open({ baseSha, headSha });
  const { data } = await new Octokit({ baseUrl: gh.url }).request(
    "GET /repos/{owner}/{repo}/pulls/{pull_number}/files",
    pull,
  );
  expect(data).toMatchObject([{ filename: "a.txt", patch: "@@ -1 +1 @@\n-a\n+b" }]);
});

test("the local model server speaks to both SDKs and rejects what the vendors do", async () => {
  const models = await startModels(({ vendor, text }) => (vendor === "openai" ? { text } : cutOff()));
  const env = models.env("openai", "anthropic");
  const openai = new OpenAI({ apiKey: env.OPENAI_API_KEY, baseURL: env.OPENAI_BASE_URL }).chat.completions;
  const anthropic = new Anthropic({ apiKey: env.ANTHROPIC_API_KEY, baseURL: env.ANTHROPIC_BASE_URL }).messages;
  const request = { model: "any", messages: [{ role: "user", content: "Hello" }] };
  expect((await openai.create(request)).choices[0].message.content).toBe('{"text":"Hello"}');
  expect((await anthropic.create({ ...request, max_tokens: 9 })).stop_reason).toBe("max_tokens");
  await expect(openai.create({ ...request, temperature: 0 })).rejects.toThrow("temperature");
});

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { findsDefect, speech, stepOf as panelStep, verdict } from "../panel/script.js";
import { httpError, startModels } from "../support/models.js";
import { root } from "../support/run.js";
import { atEnd, gitEnv, scratchDir } from "../support/scratch.js";
import { brokenShop, converge, rightFix, edit, patch, ruling, stepOf, threeBrands } from "./project.js";

const path = "src/auth/login.js";
const source = `exports.isAdmin = (user) => {
  return user.role = 'admin';
};
${"// Accounts.\n".repeat(20)}exports.isOwner = (user, file) => {
  return user.id != file.owner;
};
`;
const role = { path, quote: "return user.role = 'admin';" };
const owner = { path, quote: "return user.id != file.owner;" };
const [fixRole, fixOwner] = [edit("role = ", "role === ", path), edit("id != ", "id === ", path)];
const flawed = () => brokenShop({ config: { commands: {} }, change: { [path]: source } });
const isAbout = (call, { quote }) => call.text.includes(`The problem:\n\`\`\`\nBug in ${quote}`);
const steps = ({ calls }) => calls.map(stepOf).filter(Boolean);

const answering = (defects, fix) => (call) => {
  if (panelStep(call) === "debate") return speech(call, 0, 8, "Compare, do not assign.");
  return ({ fix, verify: () => ruling("fixes") }[stepOf(call)] ?? findsDefect(...defects))(call);
};

describe("fix does not say that nothing blocks", () => {
  test("when every critic failed", async () => {
    const { code, stderr } = await converge(flawed(), ["fix"], () => httpError(400));
    expect(code).toBe(3);
    expect(stderr).toMatch(/^This needs a person:[^]*400/);
  });

  test("when a high finding is contested", async () => {
    const answer = (call) =>
      ({ verify: verdict("unsure"), debate: httpError(400) })[panelStep(call)] ?? findsDefect(role)(call);
    const { code, json } = await converge(flawed(), ["fix", "--json"], answer);
    expect([code, json.unsettled.at(-1)]).toEqual([3, expect.stringContaining("is not confirmed: Bug in")]);
  });
});

test.each([
  ["edited its line", () => patch(fixOwner, fixRole), ["verify"]],
  ["is elsewhere", (call) => (isAbout(call, owner) ? patch(fixOwner) : patch()), ["fix", "verify"]],
])("a finding is closed by an earlier fix that %s", async (_, fix, calls) => {
  const result = await converge(flawed(), ["fix", "--json"], answering([role, owner], fix));
  expect([result.code, ...result.json.repairs.map(({ outcome }) => outcome)]).toEqual([0, "fixed", "cured"]);
  expect(steps(result).slice(5)).toEqual(calls);
});

test("suggestions that Verify approved need no fixer", async () => {
  const defects = [
    { ...role, suggestion: "  return user.role === 'admin';" },
    { ...owner, suggestion: "  return user.id === file.owner;" },
  ];
  const repo = flawed();
  // One brand writes them, so that another is free to approve them.
  const isSilent = (call) => panelStep(call) === "review" && call.vendor !== "openai";
  const result = await converge(repo, ["fix", "--apply"], (call) =>
    answering(isSilent(call) ? [] : defects, () => patch())(call),
  );
  expect([result.code, steps(result)]).toEqual([0, []]);
  expect(repo.read(path)).toBe(source.replace("role = ", "role === ").replace("id != ", "id === "));
});

test("--apply keeps a file's mode, and explain takes the id that fix printed", async () => {
  const repo = brokenShop();
  const file = join(repo.dir, "src/cart.js");
  chmodSync(file, 0o600);
  const { json } = await converge(repo, ["fix", "--apply", "--json"], () => rightFix);
  expect([json.applied, statSync(file).mode & 0o777]).toEqual([true, 0o600]);
  const { code, stdout } = await converge(repo, ["explain", json.repairs[0].id], () => rightFix, { vendors: [] });
  expect([code, stdout]).toEqual([0, expect.stringContaining("The test command")]);
});

const oneIsHard = answering([{ ...role, failure: "A race makes anyone an admin." }, owner], (call) =>
  patch(isAbout(call, owner) ? fixOwner : fixRole),
);

test("the fix after --debate=ask carries out the plan, and repeats no call", async () => {
  const repo = flawed();
  await converge(repo, ["fix", "--debate=ask"], oneIsHard);
  const { json, calls } = await converge(repo, ["fix", "--json"], oneIsHard);
  expect(json.repairs.map(({ outcome }) => outcome)).toEqual(["fixed", "fixed"]);
  expect(calls.filter((call) => panelStep(call) || !isAbout(call, role))).toEqual([]);
});

test("a plan still waits after a fix of another finding", async () => {
  const repo = flawed();
  const { repairs } = (await converge(repo, ["fix", "--debate=ask", "--json"], oneIsHard)).json;
  const idOf = (outcome) => repairs.find((repair) => repair.outcome === outcome).id;
  await converge(repo, ["fix", idOf("fixed")], oneIsHard);
  const { code, calls } = await converge(repo, ["fix", idOf("planned")], oneIsHard);
  expect([code, calls.filter(panelStep)]).toEqual([0, []]);
});

const hasScript = spawnSync("script", ["--version"]).status === 0;
(hasScript ? describe : describe.skip)("at a terminal that has no columns", () => {
  async function answerWith(keys) {
    const repo = flawed();
    const models = await startModels(oneIsHard);
    const env = { ...gitEnv, HOME: scratchDir(), TERM: "xterm", ...models.env(...threeBrands) };
    const command = `stty cols 0; exec "${process.execPath}" "${join(root, "dist/converge.js")}" fix --apply --debate=ask`;
    const child = spawn("script", ["-qec", command, "/dev/null"], { cwd: repo.dir, env });
    atEnd(() => child.kill("SIGKILL"));
    let shown = "";
    child.stdout.setEncoding("utf8").on("data", (text) => {
      if (!shown.includes("[y/N]") && (shown += text).includes("[y/N]")) child.stdin.write(keys);
    });
    const [code] = await once(child, "exit");
    await models.close();
    const ownerFixers = models.calls.filter((call) => stepOf(call) === "fix" && isAbout(call, owner));
    return { code, fixes: repo.read(path).split("===").length - 1, ownerFixers: ownerFixers.length };
  }

  test.each([
    ["Ctrl-C changes nothing", "\x03", { code: 130, fixes: 0 }],
    ["Ctrl-D changes nothing", "\x04", { code: 130, fixes: 0 }],
    ["yes adds the planned fix to the finished one", "y\r", { code: 0, fixes: 2, ownerFixers: 4 }],
  ])("%s", async (_, keys, expected) => {
    expect(await answerWith(keys)).toMatchObject(expected);
  });
});

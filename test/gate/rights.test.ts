import { canSignOff, canWrite, signOffsOf } from "../../src/gate/rights.js";
import { ago, head, input, localInput, review, signOff } from "./input.js";

const earlier = (more) => ({ ledger: { heads: [head({ sha: "old", ...more }), head()] } });

test.each([
  ["a writer can write", "bob", true],
  ["an admin can", "olga", true],
  ["a reader cannot", "dave", false],
  ["an unknown account cannot", "erin", false],
  ["a bot cannot, whatever GitHub says", "helper[bot]", false],
])("%s", (_, login, expected) => {
  const permissions = new Map([...input().snapshot.permissions, ["helper[bot]", "admin"]]);
  expect(canWrite(input({ permissions }), login)).toBe(expected);
});

describe("sign-off rights", () => {
  const pushed = (by, before = "old") => ({ pushes: [{ by, before, after: "head" }] });
  const only = (...accounts) => ({ config: { signOff: { accounts } } });
  test.each([
    ["belong to writers and admins, but not to the author", {}, ["bob", "carol", "olga"]],
    ["stay with an admin on their own pull request", { author: "olga" }, ["alice", "bob", "carol", "olga"]],
    ["are lost by pushing a change", { ...pushed("bob"), ...earlier({ patchHash: "other" }) }, ["carol", "olga"]],
    ["are lost by a push whose effect is not known", pushed("bob", "unseen"), ["carol", "olga"]],
    [
      "are kept after a push that left the patch as it was",
      { ...pushed("bob"), ...earlier() },
      ["bob", "carol", "olga"],
    ],
    ["are kept by an admin who pushes", pushed("olga"), ["bob", "carol", "olga"]],
    ["can be narrowed by the config, even for admins", only("@Carol"), ["carol"]],
    ["cannot be given by it to the author or a stranger", only("alice", "dave"), []],
  ])("%s", (_, given, expected) => {
    expect(["alice", "bob", "carol", "dave", "olga"].filter((login) => canSignOff(input(given), login))).toEqual(
      expected,
    );
  });
});

describe("a sign-off", () => {
  const approved = (commit) => ({ reviews: [review("bob", "APPROVED", { commit })] });
  const commented = (more) => ({ ledger: { signOffs: [signOff(more)] } });
  const onHead = [{ by: "bob", onHead: true }];
  const carriedOver = [{ by: "bob", onHead: false }];
  test.each([
    ["is an approval of the head", approved("head"), onHead],
    ["is not one without sign-off rights", { reviews: [review("alice"), review("dave"), review("helper[bot]")] }, []],
    ["is not a review that only comments", { reviews: [review("bob", "COMMENTED")] }, []],
    ["outlives a later comment", { reviews: [review("bob"), review("bob", "COMMENTED")] }, onHead],
    ["ends with a request for changes", { reviews: [review("bob"), review("bob", "CHANGES_REQUESTED")] }, []],
    ["outlives a rebase", { ...approved("old"), ...earlier() }, carriedOver],
    ["ends with a change to the patch", { ...approved("old"), ...earlier({ patchHash: "other" }) }, []],
    ["is not an approval against another base", { ...approved("old"), ...earlier({ base: "release" }) }, []],
    ["is not an approval of a commit that was never seen", approved("unseen"), []],
    ["ends when the base branch is changed", { ...approved("head"), retargetedAt: ago(1) }, []],
    ["can be given after that", { ...approved("head"), retargetedAt: ago(10) }, onHead],
    ["is also a comment command", commented(), onHead],
    ["by comment outlives a rebase", commented({ at: ago(90) }), carriedOver],
    ["by comment ends with a change to the patch", commented({ patchHash: "other" }), []],
    ["by comment is for one base", commented({ base: "release" }), []],
  ])("%s", (_, given, expected) => expect(signOffsOf(input(given))).toMatchObject(expected));

  test("does not exist on a local branch", () => expect(signOffsOf(localInput(commented()))).toEqual([]));
});

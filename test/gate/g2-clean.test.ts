import { clean } from "../../src/gate/g2-clean.js";
import { fail, findingThread, input, minor, needs, panelFound, pass, review, signOff, thread } from "./input.js";

const check = (_, given, expected) => expect(clean(input(given))).toMatchObject(expected);

test.each([
  ["a branch with no rules passes", {}, pass],
  ["being behind a branch that forbids it fails", { behind: true }, fail],
  ["an open thread is no matter where the branch allows it", { threads: [thread(["bob"])] }, pass],
])("%s", check);

describe("where the branch requires an approval", () => {
  const objection = (by) => ({ approvals: "refused", reviews: [review(by, "CHANGES_REQUESTED")] });
  test.each([
    ["none needs a person", {}, needs("approve")],
    ["a writer's passes", { reviews: [review("bob")] }, pass],
    ["a stranger's does not count", { reviews: [review("dave")] }, needs("approve")],
    ["a dismissed one does not count", { reviews: [review("bob", "DISMISSED")] }, needs("approve")],
    ["a sign-off by comment is none", { ledger: { signOffs: [signOff()] } }, needs("approve")],
    [
      "two by one writer are one",
      { rules: { approvals: 2 }, reviews: [review("bob"), review("bob")] },
      needs("approve"),
    ],
    ["GitHub's word that it is missing wins", { approvals: "missing", reviews: [review("bob")] }, needs("approve")],
    ["GitHub's word that it is given wins", { approvals: "given" }, pass],
    ["a bot's request for changes that GitHub counts fails", objection("reviewer[bot]"), fail],
    ["a writer's request for changes is left to G5", objection("bob"), pass],
  ])("%s", (name, given, expected) => check(name, { rules: { approvals: 1 }, ...given }, expected));
});

describe("where the branch requires resolved conversations", () => {
  const threadOn = (found) => ({ threads: [findingThread()], ledger: { panel: panelFound(found) } });
  test.each([
    ["an open thread fails, though it is answered", { threads: [thread(["bob", "alice"])] }, fail],
    ["an outdated one fails too", { threads: [thread(["bob"], { outdated: true })] }, fail],
    ["a resolved one passes", { threads: [thread(["bob"], { resolvedBy: "alice" })] }, pass],
    ["a blocking finding's thread is left to that finding's gate", threadOn({}), pass],
    ["so is an unconfirmed high finding's", threadOn({ blocking: false }), pass],
    ["until the change is signed off", { ...threadOn({ blocking: false }), reviews: [review("bob")] }, fail],
    ["the thread of advice fails", threadOn({ blocking: false, advice: true }), fail],
    ["a minor finding's thread fails", threadOn(minor), fail],
    ["a fixed finding's thread fails", threadOn({ state: "fixed" }), fail],
  ])("%s", (name, given, expected) => check(name, { rules: { conversations: true }, ...given }, expected));
});

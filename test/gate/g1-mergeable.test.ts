import { mergeable } from "../../src/gate/g1-mergeable.js";
import { fail, input, needs, now, pass, pending, pendingUntil, review } from "./input.js";

const unknown = { mergeable: "unknown" };
const was = (mergeable) => ({ ledger: { current: { mergeable } } });

test.each([
  ["an open pull request with no conflict passes", {}, { ...pass, refreshAt: undefined }],
  ["a closed one fails", { open: false }, fail],
  ["a conflict fails", { mergeable: "conflict" }, fail],
  ["a sign-off does not clear a conflict", { mergeable: "conflict", reviews: [review("bob")] }, fail],
  ["a draft waits", { draft: true }, pending],
  ["a draft with a conflict fails", { draft: true, mergeable: "conflict" }, fail],
  ["an unknown state is read again soon", unknown, { ...pending, refreshAt: now + 15_000 }],
  ["it goes to a person after 15 minutes", unknown, pendingUntil(15, needs("refresh"))],
  ["with a sign-off it passes after 15 minutes", { ...unknown, reviews: [review("bob")] }, pendingUntil(15, pass)],
  ["it keeps this head's earlier yes", { ...unknown, ...was("yes") }, { ...pass, refreshAt: now + 15_000 }],
  ["it keeps this head's earlier conflict", { ...unknown, ...was("conflict") }, { ...fail, refreshAt: now + 15_000 }],
  ["GitHub's new answer replaces its earlier one", { mergeable: "conflict", ...was("yes") }, fail],
])("%s", (_, given, expected) => expect(mergeable(input(given))).toMatchObject(expected));

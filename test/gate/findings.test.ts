import { closedFindings, openFindings } from "../../src/gate/findings.js";
import { finding, findingThread, input, minor, now } from "./input.js";

const { id } = finding();
const dismissed = (more) => ({
  ledger: { dismissals: [{ id, by: "bob", reason: "By design", major: true, ...more }] },
});
const resolved = (resolvedBy, more) => ({ threads: [findingThread({ resolvedBy, ...more })] });

test.each([
  ["a fixed finding is closed", { state: "fixed" }, {}, "closed"],
  ["a rejected one is closed", { state: "rejected" }, {}, "closed"],
  ["a dismissed one is closed", {}, dismissed(), "closed"],
  ["another one's dismissal leaves it open", {}, dismissed({ id: "bbbb2222" }), "open"],
  ["a dismissal from when it was minor leaves it open", {}, dismissed({ major: false }), "open"],
  ["that dismissal is good while it stays minor", minor, dismissed({ major: false }), "closed"],
  ["resolving its thread with sign-off rights closes it", {}, resolved("bob"), "closed"],
  ["the author cannot close a blocking one so", {}, resolved("alice"), "open"],
  ["nor a high one", { blocking: false }, resolved("alice"), "open"],
  ["nor one that needs a sign-off", { ...minor, needsSignOff: true }, resolved("alice"), "open"],
  ["any writer can close a minor one so", minor, resolved("alice"), "closed"],
  ["a stranger cannot", minor, resolved("dave"), "open"],
  [
    "a thread whose mark a person edited closes nothing",
    {},
    resolved("bob", { edit: { by: "alice", at: now } }),
    "open",
  ],
  [
    "one that comes back is open, though its thread was resolved meanwhile",
    {},
    { ...resolved("bob"), ledger: { resolvedWhileClosed: [id] } },
    "open",
  ],
])("%s", (_, found, given, expected) => {
  const change = input({ diff: { findings: [finding(found)] }, ...given });
  expect([...openFindings(change).map(() => "open"), ...closedFindings(change).map(() => "closed")]).toEqual([
    expected,
  ]);
});

test("open findings are listed once each: secrets, then what else blocks, then by severity", () => {
  const findings = [
    finding({ id: "low", severity: "low", blocking: false }),
    finding({ id: "medium", ...minor }),
    finding({ id: "lint" }),
    finding({ id: "secret", source: "secrets" }),
  ];
  const open = openFindings(input({ diff: { findings }, ledger: { current: { sarif: [finding({ id: "lint" })] } } }));
  expect(open.map(({ id }) => id)).toEqual(["secret", "lint", "medium", "low"]);
});

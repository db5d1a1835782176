import { oracles } from "../../src/gate/g4-oracles.js";
import { fail, finding, input, minor, needs, panelFound, pass, pending, review } from "./input.js";

const found = (more) => ({ diff: { findings: [finding(more)] } });
const onHead = (current) => ({ ledger: { current } });
const doubtful = found({ blocking: false, needsSignOff: true });
const unscanned = { diff: { unscanned: ["a.bin is too large"] } };
const signed = { reviews: [review("bob")] };

test.each([
  ["no finding passes", {}, pass],
  ["a blocking finding fails", found(), fail],
  ["a sign-off does not clear it", { ...found(), ...signed }, fail],
  ["a dismissal does", { ...found(), ledger: { dismissals: [{ id: finding().id, by: "bob", major: true }] } }, pass],
  ["an error from a SARIF file fails", onHead({ sarif: [finding()] }), fail],
  ["a failed command fails", onHead({ commands: [finding({ source: "command" })] }), fail],
  ["a finding that does not block passes", found(minor), pass],
  ["the panel's finding is left to G6", { ledger: { panel: panelFound({}) } }, pass],
  ["commands that are due are awaited", { commandsDue: true }, pending],
  ["a blocking finding does not wait for them", { ...found(), commandsDue: true }, fail],
  ["commands that were cut short twice need a sign-off", onHead({ commandTries: 2 }), needs("sign-off")],
  ["commands that finished on the second try pass", onHead({ commandTries: 2, commands: [] }), pass],
  ["a doubtful finding needs a sign-off", doubtful, needs("sign-off")],
  ["it passes with one", { ...doubtful, ...signed }, pass],
  ["a file that was not scanned needs a sign-off", unscanned, needs("sign-off")],
  ["that passes with one too", { ...unscanned, ...signed }, pass],
])("%s", (_, given, expected) => expect(oracles(input(given))).toMatchObject(expected));

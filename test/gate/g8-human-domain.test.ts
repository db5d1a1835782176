import { humanDomain as g8 } from "../../src/gate/g8-human-domain.js";
import { hold, humanDomain, input, needs, pass, review, signOff } from "./input.js";

const held = { ledger: { holds: [hold("carol")] } };
const tooLarge = { diff: { overLimit: "Too many files." } };
const signed = { reviews: [review("bob")] };

test.each([
  ["an ordinary change passes", {}, pass],
  ["a path in the human domain needs a sign-off", { diff: humanDomain }, needs("sign-off")],
  ["it passes with an approving review", { diff: humanDomain, ...signed }, pass],
  ["it passes with a sign-off by comment", { diff: humanDomain, ledger: { signOffs: [signOff()] } }, pass],
  ["the author's approval is no sign-off", { diff: humanDomain, reviews: [review("alice")] }, needs("sign-off")],
  ["a change that is too large to read needs a sign-off", tooLarge, needs("sign-off")],
  ["that passes with one too", { ...tooLarge, ...signed }, pass],
  ["a hold must be released", held, needs("release")],
  ["a sign-off does not lift it", { ...held, diff: humanDomain, ...signed }, needs("release")],
])("%s", (_, given, expected) => expect(g8(input(given))).toMatchObject(expected));

import { votesOf } from "../../src/panel/tally.js";

test.each([
  [["a scout", "a security", "b ux", "c correctness"], 3],
  [["a scout", "a-mini ux"], 2],
  [["a scout"], 1],
  [["a security", "a ux"], 2],
])("%j have %i votes", (critics, votes) => expect(votesOf(critics)).toBe(votes));

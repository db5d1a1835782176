import fc from "fast-check";
import { parseCommand } from "../../src/commands/invocations.js";
import { commandLines } from "../../src/core/command.js";

/** Each command as its name and arguments. */
const parseCommands = (body) =>
  commandLines(body)
    .map(parseCommand)
    .map(({ name, args, problem }) => (problem ? { verb: "invalid", problem } : { verb: name || "run", ...args }));

const seeded = { seed: 7, numRuns: 500 };

test.each([
  ["/converge", { verb: "run" }],
  ["\ufeff  /Converge   STATUS.  \r\n", { verb: "status" }],
  ["Looks fine.\n/converge approve Read  the Migration", { verb: "approve", reason: "Read the Migration" }],
  ["/converge\u00a0hold", { verb: "hold", reason: "" }],
  ["/converge dismiss `#AB12CD34` by design", { verb: "dismiss", id: "ab12cd34", reason: "by design" }],
  ["/converge hold <reason>", { verb: "hold", reason: "" }],
  ["/converge approve <reason>", { verb: "invalid", problem: expect.stringContaining("your own words") }],
  ["/converge dismiss ab12cd34 <Reason>", { verb: "invalid", problem: expect.stringContaining("your own words") }],
  ["/converge explain ab12cd34 <your answer>", { verb: "explain", id: "ab12cd34", attempt: "" }],
  ["/converge fix", { verb: "fix", commit: false, debate: "auto" }],
  [
    "/converge fix —Commit AB12CD34 --debate ASK --debate-max-rounds=2",
    { verb: "fix", id: "ab12cd34", commit: true, debate: "ask", debateMaxRounds: 2 },
  ],
  ["/converge select #3, 4 https://github.com/a/b/pull/5", { verb: "select", pulls: [3, 4, 5] }],
  [
    "/converge explain ab12cd34 --Style=Game use --force\n```\nx\n```",
    { verb: "explain", id: "ab12cd34", style: "game", attempt: "use --force\n```\nx\n```" },
  ],
])("%j is understood", (body, command) => {
  expect(parseCommands(body)).toEqual([command]);
});

test.each([
  "Run /converge hold if need be",
  "/converged",
  "> /converge hold",
  "`/converge hold`",
  "For example:\n\n    /converge hold",
  "~~~\n```\n/converge hold\n~~~",
  "````\n```\n/converge hold\n```\n````",
  "- ```\n  /converge hold\n  ```",
  "<!--\n/converge hold\n-->",
])("%j holds no command", (body) => {
  expect(parseCommands(body)).toEqual([]);
});

test.each([
  "fix a b",
  "fix --force",
  "fix --debate-max-rounds=0",
  "fix --debate",
  "select",
  "select main",
  "explain x --level=god",
  "dismiss ab12cd34",
])("/converge %s is invalid", (rest) =>
  expect(parseCommands(`/converge ${rest}`)).toEqual([{ verb: "invalid", problem: expect.any(String) }]),
);

const pieces = [
  "/converge",
  "/converge ",
  " ",
  "\n",
  "\r\n",
  "fix ",
  "explain ",
  "hold",
  "--debate",
  "--style=",
  "--",
  "-",
  "=",
  "#1",
  "`",
  "<!--",
  "-->",
  "__proto__",
];
const text = fc
  .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary", maxLength: 3 })), { maxLength: 30 })
  .map((parts) => parts.join(""));

test("any text gives at most ten commands, and no more than it has lines that name Converge", () => {
  fc.assert(
    fc.property(text, (body) => parseCommands(body).length <= Math.min(10, body.split("/converge").length - 1)),
    seeded,
  );
});

test("any text is inert once quoted or fenced", () => {
  const fence = "`".repeat(40);
  fc.assert(
    fc.property(text, (body) => {
      expect(parseCommands(`> ${body.replace(/\r\n?|\n/g, "\n> ")}`)).toEqual([]);
      expect(parseCommands(`${fence}\n${body}\n${fence}`)).toEqual([]);
    }),
    seeded,
  );
});

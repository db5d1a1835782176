import { otherPlaces, pathAndLine } from "../../src/report/finding.js";
import { refusal } from "../support/models.js";
import { bulk, by, calm, file, human, readerOf, round } from "./harness.js";
import { clean, minute, rechecked, remark, review, speech, stepOf, verdict } from "./script.js";

const text = "export function pay(order) {\n  const card = order.cards[0];\n  log(order);\n  charge(card.id);\n}\n";
const pay = file("src/pay.js", text);
const shop = file("src/shop.js", "pay({ cards: [] });\n");
const pushed = file(pay.path, `// Payments.\n${text}`);
const picks = { path: pay.path, quote: "order.cards[0]", title: "Missing guard", failure: "Lists may hold nothing." };
const charges = { path: pay.path, quote: "charge(card.id);", title: "TypeError", failure: "Reading id will throw." };
const calls = {
  path: shop.path,
  quote: "pay({ cards: [] });",
  title: "Checkout crashes",
  failure: "Guests cannot buy.",
};

const claimsIn = (call) => call.text.slice(call.text.lastIndexOf("```json"));
const says = (remarks) => (call) => review((remarks[call.vendor] ?? []).map(remark));
/** Confirms, and gives the claim the cause of the first other finding that it is shown. */
const merges = (call, more = {}) =>
  verdict("confirmed", { sameAs: /"id": "(\w+)"/.exec(call.text)?.[1] ?? null, ...more });
const answer = (remarks, verify = merges) =>
  by({ review: says(remarks), verify, recheck: () => rechecked(false) }, clean);
const openIn = ({ findings }) => findings.filter(({ state }) => state === "open");

describe("one cause is one finding", () => {
  test.each([
    ["two critics at two lines", { anthropic: [picks], openai: [charges] }, 2],
    ["three critics in two files", { anthropic: [picks], openai: [charges], gemini: [calls] }, 3],
    ["one critic twice", { openai: [picks, charges] }, 1],
  ])("from %s", async (_, remarks, votes) => {
    expect((await round([pay, shop], answer(remarks))).findings).toMatchObject([{ line: 2, votes, blocking: true }]);
  });

  test("when a later round raises it at another line, even once it is dismissed", async () => {
    const { record: previous } = await round([pay], answer({ openai: [picks] }));
    const [{ id }] = previous.findings;
    const again = answer({ gemini: [charges] });
    expect((await round([pushed], again, { previous })).findings).toMatchObject([{ id, line: 3, blocking: true }]);
    expect(await round([pushed], again, { previous, dismissed: new Set([id]) })).toMatchObject({
      clears: true,
      findings: [{ id }],
    });
  });

  test("when the board raises it at another line", async () => {
    const board = () => minute(true, [remark({ ...charges, severity: "medium" })]);
    const all = by({ board }, answer({ openai: [{ ...picks, severity: "medium" }] }));
    const { findings, steps } = await round([pay], all, { triage: { ...calm, risk: 0.1, impact: 0.5 } });
    expect(steps).toContain("board");
    expect(findings).toMatchObject([{ title: picks.title }]);
  });

  test("when the finding that both were matched to is refuted", async () => {
    const verify = (call) => (claimsIn(call).includes(picks.title) ? verdict("refuted") : merges(call));
    const result = await round([pay, shop], answer({ openai: [picks, charges, calls] }, verify));
    expect(openIn(result)).toMatchObject([{ blocking: true }]);
  });

  test("and its re-check is told of every place, even after its own file has left", async () => {
    const { record: previous } = await round([pay, shop], answer({ openai: [picks, calls] }));
    const later = await round([shop], answer({}), { previous });
    expect(later.findings).toMatchObject([{ blocking: true }]);
    expect(later.calls.find((call) => stepOf(call) === "recheck").text).toContain(calls.title);
  });
});

describe("a merge loses nothing", () => {
  test.each([null, "made-up"])("two defects in one function stay two where the verifier answers %s", async (sameAs) => {
    const verify = () => verdict("confirmed", { sameAs });
    expect((await round([pay], answer({ anthropic: [picks], openai: [charges] }, verify))).findings).toHaveLength(2);
  });

  test("two defects in like words are parted by the verifier", async () => {
    const alike = { ...picks, quote: charges.quote, severity: "medium" };
    const verify = () => verdict("confirmed", { distinct: [1, 2, 9] });
    const { findings } = await round([pay], answer({ anthropic: [picks], openai: [alike] }, verify));
    expect(findings).toMatchObject([
      { line: 2, votes: 1, blocking: true },
      { line: 4, votes: 1, severity: "medium" },
    ]);
  });

  test("a high finding raises the known medium one, and is not hidden by its dismissal", async () => {
    const { record: previous } = await round([pay], answer({ openai: [{ ...picks, severity: "medium" }] }));
    const [{ id }] = previous.findings;
    const again = answer({ gemini: [charges] });
    expect((await round([pushed], again, { previous })).findings).toMatchObject([{ id, blocking: true }]);
    const { findings } = await round([pushed], again, { previous, dismissed: new Set([id]) });
    expect(findings.filter((finding) => finding.id !== id)).toMatchObject([{ blocking: true }]);
  });

  test("a high finding with no ruling is not merged into a confirmed medium one", async () => {
    const verify = (call) => (claimsIn(call).includes(picks.title) ? refusal() : merges(call));
    const result = await round([pay], answer({ openai: [picks, { ...charges, severity: "medium" }] }, verify));
    expect(result).toMatchObject({ clears: false, findings: [{ severity: "high" }, { severity: "medium" }] });
  });

  test("the other place of a cause follows its code, and is not shown once that is gone", async () => {
    const { record: previous } = await round([pay], answer({ openai: [picks, charges] }));
    const placesAfter = async (now) => {
      const reader = readerOf({ [pay.path]: now });
      const { findings } = await round([file(pay.path, now)], answer({}), { previous, reader });
      return otherPlaces(findings[0], pathAndLine);
    };
    expect(await placesAfter(`// Payments.\n${text}`)).toBe("The same cause shows at src/pay.js:5.");
    expect(await placesAfter(text.replace("  charge(card.id);\n", ""))).toBe("");
  });

  test("a repeat does not lower a confirmed finding", async () => {
    const { record: previous } = await round([pay], answer({ openai: [{ ...picks, severity: "medium" }] }));
    const lowers = answer({ openai: [picks] }, () => verdict("confirmed", { severity: "low" }));
    expect((await round([pushed], lowers, { previous })).findings).toMatchObject([{ severity: "medium" }]);
  });
});

describe("medium findings", () => {
  const medium = { openai: [{ ...picks, severity: "medium" }] };

  test.each([
    ["low", "low", true, "medium"],
    ["low", "high", true, "medium"],
    ["high", "low", true, "medium"],
    ["high", "high", true, "high"],
    ["medium", "low", false, "low"],
    ["low", "medium", false, "low"],
  ])(
    "the critic's %s and the verifier's %s, with regression %s, is %s",
    async (raised, severity, regression, result) => {
      const verify = () => verdict("confirmed", { severity, regression });
      const { findings } = await round([pay], answer({ openai: [{ ...picks, severity: raised }] }, verify));
      expect(findings).toMatchObject([{ severity: result, state: "open" }]);
    },
  );

  test("one that was confirmed stands when the debate finds that it need not block", async () => {
    const race = { ...picks, title: "A race on the lock" };
    const lowers = answer({ anthropic: [race], openai: [race] }, () => verdict("confirmed", { severity: "medium" }));
    const { findings, steps } = await round([pay], by({ debate: (call) => speech(call, 1) }, lowers));
    expect(steps).toContain("debate");
    expect(findings).toMatchObject([{ state: "open", severity: "medium", ruling: { outcome: "confirmed" } }]);
  });

  test.each([
    ["medium", "medium", false],
    ["medium", "high", true],
    ["low", "medium", true],
    ["low", "low", false],
  ])("a %s one with no ruling, where %s needs an answer, is complete: %s", async (severity, needsAnswer, covered) => {
    const silent = answer({ openai: [{ ...picks, severity }] }, () => refusal());
    expect(await round([pay], silent, { config: { panel: { needsAnswer } } })).toMatchObject({ covered });
  });

  test("the cascade rules on one that Verify did not", async () => {
    const answers = [refusal()];
    const result = await round(
      [pay],
      answer(medium, () => answers.shift() ?? verdict("confirmed")),
    );
    expect(result).toMatchObject({ covered: true, findings: [{ ruling: { outcome: "confirmed" } }] });
  });

  test.each([
    ["medium", 26],
    ["low", 8],
  ])("of 26 %s remarks in one answer, %i are kept", async (severity, kept) => {
    const many = file("src/many.js", bulk("many", 26));
    const remarks = Array.from({ length: 26 }, (_, at) => ({ path: many.path, quote: `many${at} =`, severity }));
    const { findings } = await round(
      [many],
      answer({ openai: remarks }, () => verdict("confirmed")),
    );
    expect(findings).toHaveLength(kept);
  });

  test("an answered one is re-checked only when its lines change", async () => {
    const { record: previous } = await round([pay], answer(medium));
    const more = { previous, dismissed: new Set([previous.findings[0].id]) };
    expect((await round([pushed], clean, more)).steps).not.toContain("recheck");
    const fixed = file(pay.path, text.replace("order.cards[0]", "cardOf(order)"));
    expect((await round([fixed], clean, more)).findings).toMatchObject([{ state: "fixed" }]);
  });

  test("an answered one that is fixed does not hide a new defect on its lines", async () => {
    const quote = "  const card = order.cards[0];\n  log(order);";
    const { record: previous } = await round([pay], answer({ openai: [{ ...picks, quote, severity: "medium" }] }));
    const leaks = { path: pay.path, quote: "log(order);", title: "Card numbers are logged", severity: "medium" };
    const fixed = file(pay.path, text.replace("order.cards[0]", "cardOf(order)"));
    const again = by({ recheck: () => rechecked(true) }, answer({ openai: [leaks] }));
    const { findings } = await round([fixed], again, { previous, dismissed: new Set([previous.findings[0].id]) });
    expect(findings).toMatchObject([{ state: "open", title: leaks.title }, { state: "fixed" }]);
  });

  test("one that was confirmed stands when a high repeat of it is first undecided, and then refuted", async () => {
    const { record: previous } = await round([pay], answer(medium));
    const answers = [refusal()];
    const again = answer({ openai: [picks] }, () => answers.shift() ?? verdict("refuted"));
    expect(openIn(await round([pushed], again, { previous }))).toMatchObject([
      { id: previous.findings[0].id, severity: "medium", ruling: { outcome: "confirmed" } },
    ]);
  });

  test("a high repeat that was undecided blocks once", async () => {
    const { record: first } = await round([pay], answer(medium));
    const { record: previous } = await round(
      [pushed],
      answer({ openai: [picks] }, () => refusal()),
      { previous: first },
    );
    const { findings } = await round([pay], answer({ openai: [picks] }), { previous });
    expect(findings.filter(({ blocking }) => blocking)).toHaveLength(1);
  });

  test.each([
    ["medium", []],
    ["high", [{ severity: "high", needsSignOff: true }]],
  ])("a %s remark by a scout of the author's own brand does not take the place of one", async (severity, others) => {
    const { record: previous } = await round([pay], answer(medium));
    const more = { previous, authorship: { ...human, brands: ["openai"] }, vendors: ["openai"] };
    const again = answer({ openai: [{ ...picks, severity }] });
    expect((await round([pushed], again, { ...more, triage: { ...calm, fired: false } })).findings).toMatchObject([
      ...others,
      { id: previous.findings[0].id, severity: "medium", ruling: { outcome: "confirmed" } },
    ]);
  });

  test("the author's own brand cannot refute one that an independent critic raised", async () => {
    const { record } = await round(
      [pay],
      answer(medium, () => refusal()),
    );
    const previous = { ...record, findings: record.findings.map((finding) => ({ ...finding, advice: false })) };
    const more = { previous, authorship: { ...human, brands: ["openai"] }, vendors: ["openai"] };
    expect((await round([pay], clean, more)).findings).toMatchObject([{ state: "open" }]);
  });

  test("the author's own brand cannot close one", async () => {
    const { record: previous } = await round([pay], answer(medium));
    const more = { previous, authorship: { ...human, brands: ["openai"] }, vendors: ["openai"] };
    const fixed = file(pay.path, text.replace("order.cards[0]", "cardOf(order)"));
    expect((await round([fixed], clean, more)).findings).toMatchObject([{ state: "open" }]);
  });
});

import { readFileSync } from "node:fs";
import fc from "fast-check";
import { digest } from "../../src/core/digest.js";
import { decodeLedger, encodeLedger, ledgerCap } from "../../src/ledger/format.js";
import { emptyLedger } from "../../src/ledger/ledger.js";
import { pack, unpack } from "../../src/ledger/marks.js";

const seeded = { seed: 11, numRuns: 300 };
const noise = (name, words) => Array.from({ length: words }, (_, index) => digest([name, index])).join(" ");

test("a summary written in format 1 opens whole", () => {
  const stored = readFileSync(new URL("ledger-v1.txt", import.meta.url), "utf8");
  const ledger = decodeLedger(stored);
  const renamed = JSON.stringify(unpack(stored)).replace(/"(\w+)":/g, (whole, key) => {
    const names = {
      assessment: "diffSummary",
      patch: "patchHash",
      code: "reviewableHash",
      tidied: "resolvedWhileClosed",
      errands: "queuedCommands",
    };
    return `"${names[key] ?? key}":`;
  });
  expect(ledger).toMatchObject({ ...JSON.parse(renamed), version: 2 });
  expect(decodeLedger(encodeLedger(ledger))).toEqual(ledger);
  expect(ledger).toMatchObject({ holds: [{ by: "bob" }], signOffs: [{ by: "carol" }], dismissals: [{ major: true }] });
});

test("any text survives the ledger, and cannot end its HTML comment", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (text) => {
      const ledger = { ...emptyLedger, holds: [{ by: "bob", reason: `--> ${text}` }] };
      expect(encodeLedger(ledger)).toMatch(/^[\w+/=]+$/);
      expect(decodeLedger(encodeLedger(ledger))).toEqual(ledger);
    }),
    seeded,
  );
});

test("anything else is a lost ledger, and never an error", () => {
  const whole = encodeLedger(emptyLedger);
  const damaged = fc.nat(whole.length - 8).map((length) => whole.slice(0, length));
  const bomb = pack("x".repeat(20_000_000));
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.jsonValue().map(pack), damaged), (text) => decodeLedger(text) === undefined),
    { ...seeded, examples: [[bomb]] },
  );
});

test("over its cap the ledger loses the audit trail first, and never a hold or a blocking finding", () => {
  const finding = (id) => ({
    id: `f${id}`,
    source: "panel",
    path: "a.js",
    line: 1,
    severity: "high",
    blocking: true,
    title: "Bad",
    detail: noise(id, 50),
    state: "open",
  });
  const withFindings = (count) => ({
    ...emptyLedger,
    holds: [{ by: "bob", reason: "" }],
    audit: [{ at: 1, text: noise("audit", 2000) }],
    panel: { ...emptyLedger.panel, findings: Array.from({ length: count }, (_, id) => finding(id)) },
  });
  expect(decodeLedger(encodeLedger(withFindings(3)))).toEqual({ ...withFindings(3), audit: [] });

  const text = encodeLedger(withFindings(200));
  expect(text.length).toBeLessThanOrEqual(ledgerCap);
  expect([decodeLedger(text).holds.length, decodeLedger(text).panel.findings.length]).toEqual([1, 200]);
});

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defaultRules } from "../../src/oracles/secrets/rules.js";
import { scrubber } from "../../src/oracles/secrets/scanners.js";
import { scratchDir } from "../support/scratch.js";
import { token } from "./support.js";

test("texts that come together share a scan, and none is scanned twice", async () => {
  const program = join(scratchDir("scanner"), "gitleaks");
  writeFileSync(program, `#!/bin/sh\nprintf . >> "$0.runs"\necho []\n`, { mode: 0o755 });
  const scans = () => readFileSync(`${program}.runs`, "utf8").length;
  const scrub = scrubber(defaultRules, { GITLEAKS_PATH: program });

  expect(await Promise.all([scrub(`a ${token()}`), scrub("b")])).toEqual(["a [redacted]", "b"]);
  expect([await scrub(`a ${token()}`), scans()]).toEqual(["a [redacted]", 1]);
  expect([await scrub(`b ${token("two")}`), scans()]).toEqual(["b [redacted]", 2]);
});

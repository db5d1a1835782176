// What the panel itself costs: the critics' fixed prompt, and its own CPU time on a large change. No model is called.
import { z } from "zod";
import { defaultConfig } from "../../src/config/schema.js";
import { changedFile } from "../../src/core/change.js";
import { diffTexts } from "../../src/core/diff.js";
import { emptyPanelRecord } from "../../src/core/panel-record.js";
import { noUsage } from "../../src/core/usage.js";
import { modelOf } from "../../src/models/choose.js";
import type { Budget } from "../../src/models/types.js";
import { runRound } from "../../src/panel/round.js";
import { seatPanel } from "../../src/panel/seats.js";

async function measure(fileCount: number, lineCount: number) {
  const files = Array.from({ length: fileCount }, (_, file) => {
    const lines = Array.from(
      { length: lineCount },
      (_, line) => `export const value${line} = compute(${file}, ${line});\n`,
    );
    return changedFile({ path: `src/module${file}.ts`, status: "added", hunks: diffTexts("", lines.join("")) });
  });
  const prompts: string[] = [];
  const budget: Budget = {
    ask(_, { system, context, task, schema }) {
      prompts.push(system + context + task + JSON.stringify(z.toJSONSchema(schema)));
      return Promise.resolve({ ok: true, value: schema.parse({ findings: [], need: [] }) });
    },
    usage: () => noUsage,
    tokensLeft: () => defaultConfig.panel.tokenBudget,
    outOfTime: () => false,
  };
  const authorship = { brands: [], hidden: false, fixes: [] };
  const start = process.cpuUsage();
  const { read } = await runRound(
    {
      files,
      change: { files, commits: [], steps: [], gaps: [] },
      intent: { title: "", body: "", author: "", branch: "", baseBranch: "" },
      policy: new Map(),
      config: defaultConfig,
      triage: { fired: true, risk: 0.6, reasons: [], impact: 0.2, importance: 0, priority: 0 },
      authorship,
      previous: emptyPanelRecord,
      dismissed: new Set(),
      reread: false,
    },
    {
      seating: seatPanel([modelOf("openai", "gpt-6.1-sol")], authorship, defaultConfig),
      budget,
      reader: { read: () => Promise.resolve(new Map()), search: () => Promise.resolve([]) },
      interrupted: () => Promise.resolve(false),
      progress: () => {},
    },
  );
  const { user, system } = process.cpuUsage(start);
  return {
    lines: fileCount * lineCount,
    "files read": read.length,
    calls: prompts.length,
    "tokens a call (4 characters each)": Math.round(prompts.join("").length / 4 / prompts.length),
    "CPU ms": Math.round((user + system) / 1000),
  };
}

console.table([await measure(1, 1), await measure(300, 67)]);

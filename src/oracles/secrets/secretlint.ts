import { setImmediate } from "node:timers/promises";
import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules as preset } from "@secretlint/secretlint-rule-preset-recommend";
import { lineAt } from "../texts.js";
import { textOf, type Hit, type Passage } from "./passages.js";
import { base64Runs, decode } from "./redact.js";

// The profiler has no switch. It keeps every mark for the life of the process, and searches them all for each new one.
secretLintProfiler.mark = () => undefined;

// One obeys comments in the scanned text. The other opens files, and the private key rule finds what it would.
const leftOut = /-(filter-comments|gcp)$/;
const rules = preset
  .filter(({ meta }) => !leftOut.test(meta.id))
  .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } }));

const windowStep = 24_000;
const longestSecret = 8000;

/** The AWS rule also reports the ids of accounts, users and roles, which open nothing. */
const isIdentifier = (messageId: string, secret: string) =>
  messageId === "AWSAccountID" || (messageId === "AWSAccessKeyID" && !/^A[KS]IA/.test(secret));

export async function secretlint(passages: Passage[]): Promise<Hit[]> {
  const hits: Hit[][] = [];
  for (const passage of passages) {
    const text = textOf(passage.lines);
    const once = decodeAll(text);
    for (const { content, firstLine } of [...new Set([text, once, decodeAll(once)])].flatMap(windowsOf)) {
      hits.push(await scan(passage, content, firstLine));
      await setImmediate();
    }
  }
  return hits.flat();
}

/** secretlint is quadratic in its matches and runs on our thread, so it gets a little at a time. */
function windowsOf(text: string): { content: string; firstLine: number }[] {
  const windows = [];
  for (let start = 0, firstLine = 0; start < text.length; start += windowStep) {
    const content = text.slice(start, start + windowStep + longestSecret);
    windows.push({ content, firstLine });
    firstLine += lineAt(content, windowStep) - 1;
  }
  return windows;
}

/** Replaces the base64 that stands for text, and keeps the lines where they are. */
function decodeAll(text: string): string {
  return text.replace(base64Runs, (run) => {
    const decoded = decode(run);
    return /^[\t\n\r -~]+$/.test(decoded) ? decoded.replace(/[\r\n]/g, " ") : run;
  });
}

async function scan(passage: Passage, content: string, firstLine: number): Promise<Hit[]> {
  const { messages } = await lintSource({
    source: { content, filePath: passage.path || "text", contentType: "text" },
    options: { config: { rules }, noPhysicFilePath: true },
  });
  return messages.flatMap(({ ruleId, messageId, range, data }) => {
    // Several rules give a range that starts before the secret and ends inside it.
    const values = Object.values(data ?? {}).filter((value) => typeof value === "string");
    const secret = values.sort((a, b) => b.length - a.length)[0] ?? content.slice(...range);
    if (isIdentifier(messageId, secret)) return [];
    const start = Math.max(range[0], content.indexOf(secret, range[0]));
    if (start >= windowStep) return [];
    const first = firstLine + lineAt(content, start) - 1;
    const last = first + secret.split("\n").length - 1;
    return { passage, rule: ruleId.replace("@secretlint/secretlint-rule-", ""), secret, first, last };
  });
}

import { setImmediate } from "node:timers/promises";
import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules as preset } from "@secretlint/secretlint-rule-preset-recommend";
import { hitsOf, textOf, windowsOf, windowStep, type Hit, type Match, type Snippet } from "./snippets.js";
import { matchPatterns } from "./patterns.js";
import { base64Runs, fromBase64 } from "./redact.js";

// The profiler has no switch. It keeps every mark for the life of the process, and searches them all for each new one.
secretLintProfiler.mark = () => undefined;

// The first obeys comments in the scanned text, and the second opens files. Our own patterns cover the rest.
const leftOut = /-(filter-comments|gcp|privatekey|basicauth|database-connection-string)$/;
const rules = preset
  .filter(({ meta }) => !leftOut.test(meta.id))
  .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } }));

/** The AWS rule also reports the ids of accounts, users and roles, which open nothing. */
const isIdentifier = (messageId: string, secret: string) =>
  messageId === "AWSAccountID" || (messageId === "AWSAccessKeyID" && !/^A[KS]IA/.test(secret));

/** secretlint's rules and our own patterns, on the text as it is and with its base64 decoded. */
export async function secretlint(snippets: Snippet[]): Promise<Hit[]> {
  const hits: Hit[][] = [];
  for (const snippet of snippets) {
    const text = textOf(snippet.lines);
    const once = await decodeAll(text);
    const twice = once === text ? text : await decodeAll(once);
    for (const { content, origin } of [...new Set([text, once, twice])].flatMap(windowsOf)) {
      const matches = [...(await scan(content, snippet.path)), ...matchPatterns(content, snippet.path)];
      const own = matches.filter(({ start }) => start < windowStep);
      hits.push(hitsOf(snippet, content, own, origin).map(withWrappedLines));
      await setImmediate();
    }
  }
  return hits.flat();
}

const wrappedRuns = /(?<![\w+/-])(?:[a-z\d+/]{60,76}\n[ \t]{0,40}){1,200}[a-z\d+/]+={0,2}/gi;

/** Replaces the base64 that stands for text, and keeps the lines where they are. */
async function decodeAll(text: string): Promise<string> {
  function asText(run: string): string {
    const decoded = fromBase64(run);
    return /^[\t\n\r -~]+$/.test(decoded) ? decoded.replace(/[\r\n]/g, " ") + run.replace(/[^\n]/g, "") : run;
  }
  for (const runs of [wrappedRuns, base64Runs]) {
    // A pass over a large file is long enough to delay the App's acknowledgements.
    await setImmediate();
    text = text.replace(runs, asText);
  }
  return text;
}

/** What was decoded from several lines is found on the first, and belongs to them all. */
function withWrappedLines(hit: Hit): Hit {
  const textAt = (index: number) => hit.snippet.lines[index]?.text.trim() ?? "";
  const goesOn = (index: number) =>
    /^[a-z\d+/]+=*$/i.test(textAt(index + 1)) && /[a-z\d+/]{60}$/i.test(textAt(index).slice(-60));
  let { last } = hit;
  while (last < hit.last + 200 && goesOn(last)) last++;
  return { ...hit, last };
}

async function scan(content: string, path: string): Promise<Match[]> {
  const { messages } = await lintSource({
    source: { content, filePath: path || "text", contentType: "text" },
    options: { config: { rules }, noPhysicFilePath: true },
  });
  return messages.flatMap(({ ruleId, messageId, range, data }) => {
    // Several rules give a range that starts before the secret and ends inside it.
    const values = Object.values(data ?? {}).filter((value) => typeof value === "string");
    const secret = values.sort((a, b) => b.length - a.length)[0] ?? content.slice(...range);
    if (isIdentifier(messageId, secret)) return [];
    const byName = messageId === "AWSSecretAccessKey";
    const start = Math.max(range[0], content.indexOf(secret, range[0]));
    return { rule: ruleId.replace("@secretlint/secretlint-rule-", ""), secret, match: secret, start, byName };
  });
}

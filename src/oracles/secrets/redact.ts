import { unescape } from "node:querystring";
import { hitLines, indexNear, textOf, type Hit } from "./snippets.js";
import { looksRandom } from "./values.js";

export type Redact = (text: string) => string;

export const base64Runs = /[\w+/-]{16,}={0,2}/g;

export const fromBase64 = (run: string): string => Buffer.from(run, "base64").toString("latin1");

const mark = "[redacted]";
const shortestStart = 8;

export function redactor(spellings: string[]): Redact {
  const longestFirst = [...new Set(spellings)].filter(Boolean).sort((a, b) => b.length - a.length);
  return (text) => {
    const whole = longestFirst.reduce((rest, spelling) => rest.replaceAll(spelling, mark), text);
    return whole
      .split("…")
      .map((part, i, parts) => (i < parts.length - 1 ? withoutCutSecret(part, longestFirst) : part))
      .join("…");
  };
}

/** Text that was clipped before it came here can end in the start of a secret. */
function withoutCutSecret(text: string, spellings: string[]): string {
  const end = text.slice(-300);
  for (const spelling of spellings.filter(({ length }) => length > shortestStart)) {
    const start = end.lastIndexOf(spelling.slice(0, shortestStart));
    if (start >= 0 && spelling.startsWith(end.slice(start))) return text.slice(0, start - end.length) + mark;
  }
  return text;
}

/** A diff, a quote or a log shows a long key a line at a time, and an encoded secret as it was written. */
export function spellingsOf(hit: Hit): string[] {
  const { secret, login } = hit;
  const pieces = /\s|\\n/.test(secret)
    ? (secret.replace(/-----[A-Z ]+-----|\\[rn]/g, " ").match(/[\w+/=]{12,}/g) ?? [])
    : [];
  return [secret, ...pieces, ...encodingsOf(hit), ...(login ? [unescape(secret)] : [])];
}

/** The operator's own keys, which need follow no known format. */
export const secretsIn = (env: NodeJS.ProcessEnv): string[] =>
  Object.entries(env).flatMap(([name, value = ""]) =>
    /(^|_)(KEY|TOKEN|SECRET|PASSWORD)$/.test(name) && value.length >= 16 && looksRandom(value) ? value.trim() : [],
  );

function encodingsOf(hit: Hit): string[] {
  const text = textOf(hitLines(hit));
  if (indexNear(hit, text, hit.secret) >= 0) return [];
  const runs = text.match(base64Runs) ?? [];
  const holders = runs.filter((run) => fromBase64(run).includes(hit.secret));
  return holders.length > 0 ? holders : (text.match(/[\w+/%\\-]{16,}={0,2}/g) ?? []);
}

/** Scans any text, such as a log or a prompt, and redacts the secrets in it. */
export type Scrub = (text: string) => Promise<string>;

import { linesOf, textOf, type Hit } from "./passages.js";

export type Redact = (text: string) => string;

export const base64Runs = /[\w+/-]{16,}={0,2}/g;

export const decode = (run: string): string => Buffer.from(run, "base64").toString("latin1");

export function redactor(hits: Hit[]): Redact {
  const longestFirst = [...new Set(hits.flatMap(spellingsOf))].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((rest, spelling) => rest.replaceAll(spelling, "[redacted]"), text);
}

/** A diff, a quote or a log shows a long key a line at a time, and an encoded secret as it was written. */
function spellingsOf(hit: Hit): string[] {
  const { secret } = hit;
  const pieces = /\s|\\n/.test(secret)
    ? (secret.replace(/-----[A-Z ]+-----|\\[rn]/g, " ").match(/[\w+/=]{12,}/g) ?? [])
    : [];
  return [secret, ...pieces, ...encodingsOf(hit)].filter(Boolean);
}

function encodingsOf(hit: Hit): string[] {
  const text = textOf(linesOf(hit));
  if (text.includes(hit.secret)) return [];
  const runs = text.match(base64Runs) ?? [];
  const holders = runs.filter((run) => decode(run).includes(hit.secret));
  return holders.length > 0 ? holders : (text.match(/[\w+/%\\-]{16,}={0,2}/g) ?? []);
}

/** Scans any text, such as a log or a prompt, and redacts the secrets in it. */
export type Scrub = (text: string) => Promise<string>;

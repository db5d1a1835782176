import { pino, type DestinationStream, type Logger } from "pino";
import { messageOf } from "../core/errors.js";
import { describeError, isUnexpected, statusOf } from "../github/errors.js";
import { plainLine } from "../text/escape.js";
import { clip } from "../text/words.js";

export type Log = Logger;

export const openLog = (level: string, output: DestinationStream): Log =>
  pino({ level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } }, output);

/** Probot logs whole payloads, requests and their bodies. Only its warnings' messages get through. */
export const probotLog = (log: Log): Log =>
  log.child({}, { level: log.isLevelEnabled("warn") ? "warn" : log.level, formatters: { log: () => ({}) } });

/** Never the error itself: Octokit's carry the request's body, and so source text. */
export function problemOf(error: unknown): { problem: string; status?: number; stack?: string[] } {
  if (!isUnexpected(error)) return { problem: clip(plainLine(describeError(error)), 400), status: statusOf(error) };
  return { problem: `Converge failed unexpectedly: ${headline(error)}`, stack: stackOf(error) };
}

/** A library's message can quote its input. So it ends at the first quotation, and loses what looks like a key. */
function headline(error: unknown): string {
  const message = messageOf(error)
    .slice(0, 400)
    .replace(/(["`\n]|: \/|(?<!\w|\(reading )')[^]*/, "…")
    .replace(/\/\/\S*@|[\w+/=-]{20,}/g, (word) => (/^[a-z]+$/i.test(word) ? word : "…"));
  return `${error instanceof Error ? error.name : typeof error}: ${message}`;
}

/** The frames alone, with those of its causes. A stack begins with the message, which can look like frames. */
function stackOf(error: unknown, causes = 3): string[] {
  if (!(error instanceof Error)) return [];
  const lines = (error.stack ?? "").replace(error.message, "").split("\n");
  const frames = lines.filter((line) => /^ {4}at /.test(line)).map((line) => line.trim());
  if (!error.cause || causes === 0) return frames;
  return [...frames, `caused by ${headline(error.cause)}`, ...stackOf(error.cause, causes - 1)];
}

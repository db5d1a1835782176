import { pino, type Logger } from "pino";
import { explain, statusOf } from "../github/errors.js";
import { clip, plainLine } from "../report/text.js";

export type Log = Logger;

export const openLog = (level: string): Log =>
  pino({ level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } });

/** Probot logs whole payloads, requests and their bodies. Only its warnings' messages get through. */
export const probotLog = (log: Log): Log =>
  log.child({}, { level: log.isLevelEnabled("warn") ? "warn" : log.level, formatters: { log: () => ({}) } });

/** Never the error itself: Octokit's carry the request's body, and so source text. */
export function problemOf(error: unknown): { problem: string; status?: number } {
  return { problem: clip(plainLine(explain(error)), 400), status: statusOf(error) };
}

import { decidingGates, type Report, type Verdict } from "../core/report.js";
import type { Status } from "../core/snapshot.js";
import { plainLine } from "../text/escape.js";
import { clip } from "../text/words.js";

export const verdictLabels: Record<Verdict, string> = {
  pass: "Ready to merge",
  blocked: "Blocked",
  "needs-human": "Needs a maintainer",
  pending: "Waiting",
};

const states = { pass: "success", blocked: "failure", "needs-human": "pending", pending: "pending" } as const;

/** GitHub takes 140 characters, none of them four bytes long. */
const described = (text: string) => clip(plainLine(text.replace(/[`\u{10000}-\u{10ffff}]/gu, "")).toWellFormed(), 140);

/** `number` names the pull request, where several share the status. */
export function statusFor(report: Pick<Report, "verdict" | "gates">, url: string, number?: number): Status {
  const [gate] = decidingGates(report);
  const where = [number && `#${number}`, gate?.id].filter(Boolean).join(", ");
  const text = `${verdictLabels[report.verdict]}${where && ` (${where})`}: ${gate?.reason ?? "every gate holds."}`;
  return { state: states[report.verdict], description: described(text), url };
}

export const failureStatus = (problem: string, url: string): Status => ({
  state: "error",
  description: described(problem),
  url,
});

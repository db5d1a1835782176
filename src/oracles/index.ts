import type { Change, Reader } from "../core/change.js";
import { rank, type Finding } from "../core/finding.js";
import type { Policy } from "../core/policy.js";
import { clip, plural } from "../report/text.js";
import { leftoverFindings, mayHoldLeftover } from "./leftovers.js";
import { canLint, lint } from "./lint/index.js";
import { reportFindings, type ToolReport } from "./reports.js";
import { scanSecrets } from "./secrets/index.js";
import type { Redact, Scrub } from "./secrets/redact.js";
import { headTexts } from "./texts.js";

interface Input {
  change: Change;
  policy: Policy;
  reader: Reader;
  reports: ToolReport[];
  env: NodeJS.ProcessEnv;
}

interface Outcome {
  findings: Finding[];
  /** What could not be checked, and why. Only a sign-off clears it. */
  unscanned: string[];
  /** How many blocking findings there are besides those listed. */
  moreBlocking: number;
  scanner: string;
  redact: Redact;
  scrub: Scrub;
}

const mostBlocking = 100;
const mostAdvice = 20;

export async function runOracles({ change, policy, reader, reports, env }: Input): Promise<Outcome> {
  const [secrets, code] = await Promise.all([scanSecrets(change, policy, env), checkCode(change, reader)]);
  const { scanner, redact, scrub } = secrets;

  const all = rank([...secrets.findings, ...code.findings, ...reportFindings(reports, change.files)]);
  const blocking = all.filter((finding) => finding.blocking);
  const advice = all.filter((finding) => !finding.blocking);
  const unscanned = [...secrets.unscanned, ...code.unscanned];
  if (blocking.length > mostBlocking) {
    unscanned.push(`${plural(blocking.length - mostBlocking, "blocking finding")} past the first ${mostBlocking}`);
  }

  const kept = [...blocking.slice(0, mostBlocking), ...advice.slice(0, mostAdvice)];
  return {
    findings: kept.map((finding) => presentable(finding, redact)),
    unscanned: [...new Set(unscanned)].map(redact),
    moreBlocking: Math.max(0, blocking.length - mostBlocking),
    scanner,
    redact,
    scrub,
  };
}

async function checkCode(change: Change, reader: Reader) {
  const files = change.files.filter((file) => file.status !== "removed" && file.hunks.length > 0);
  const suspects = files.filter(mayHoldLeftover);
  const lintable = files.filter(canLint);
  const texts = await headTexts([...suspects, ...lintable], reader);
  const { findings, unscanned } = await lint(lintable, texts);
  const leftovers = suspects.flatMap((file) => leftoverFindings(file, texts.get(file.path)));
  return { findings: [...leftovers, ...findings], unscanned };
}

/** Redacts before it clips, or the start of a secret would survive. */
export function presentable(finding: Finding, redact: Redact): Finding {
  const { path, title, detail, quote, suggestion } = finding;
  return {
    ...finding,
    path: redact(path),
    title: clip(redact(title), 160),
    detail: clip(redact(detail), 1000),
    quote: quote && clip(redact(quote), 300),
    suggestion: suggestion && redact(suggestion) === suggestion ? suggestion : undefined,
  };
}

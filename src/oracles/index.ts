import type { Change, Intent, Reader } from "../core/change.js";
import { rank, type Finding } from "../core/finding.js";
import type { Policy } from "../core/policy.js";
import { clip, plural } from "../text/words.js";
import { leftoverFindings, mayHoldLeftover } from "./leftovers.js";
import { canLint, lint } from "./lint/index.js";
import { reportFindings, type ToolReport } from "./reports.js";
import { scanSecrets } from "./secrets/index.js";
import type { Redact, Scrub } from "./secrets/redact.js";
import { isSupplyFile, supplyChanges, supplyContext, type Reserved } from "./supply/index.js";
import { headTexts } from "./texts.js";

interface Input {
  change: Change;
  intent?: Intent;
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
  /** Where what is installed or run changes in a way that needs a sign-off. */
  reserved: Reserved[];
  scanner: string;
  redact: Redact;
  scrub: Scrub;
}

const mostBlocking = 100;
const mostDoubtful = 50;
const mostAdvice = 20;

export async function runOracles({ change, intent, policy, reader, reports, env }: Input): Promise<Outcome> {
  const [secrets, code] = await Promise.all([scanSecrets(change, policy, env, intent), checkCode(change, reader)]);
  const { scanner, redact, scrub } = secrets;

  const all = rank([...secrets.findings, ...code.findings, ...reportFindings(reports, change.files)]);
  const blocking = all.filter((finding) => finding.blocking);
  const doubtful = all.filter((finding) => !finding.blocking && finding.needsSignOff);
  const advice = all.filter((finding) => !finding.blocking && !finding.needsSignOff);
  const unscanned = [...secrets.unscanned, ...code.unscanned];
  if (blocking.length > mostBlocking) {
    unscanned.push(`${plural(blocking.length - mostBlocking, "blocking finding")} past the first ${mostBlocking}`);
  }
  if (doubtful.length > mostDoubtful) {
    unscanned.push(`${plural(doubtful.length - mostDoubtful, "doubtful finding")} past the first ${mostDoubtful}`);
  }

  const kept = [...blocking.slice(0, mostBlocking), ...doubtful.slice(0, mostDoubtful), ...advice.slice(0, mostAdvice)];
  return {
    findings: kept.map((finding) => presentable(finding, redact)),
    unscanned: [...new Set(unscanned)].map(redact),
    moreBlocking: Math.max(0, blocking.length - mostBlocking),
    reserved: code.reserved.map(({ path, why }) => ({ path, why: clip(redact(why), 200) })),
    scanner,
    redact,
    scrub,
  };
}

async function checkCode(change: Change, reader: Reader) {
  const files = change.files.filter((file) => file.status !== "removed" && file.hunks.length > 0);
  const suspects = files.filter(mayHoldLeftover);
  const lintable = files.filter(canLint);
  const whole = [...suspects, ...lintable, ...change.files.filter(isSupplyFile)];
  const texts = await headTexts(whole, reader, supplyContext(change.files));
  const [{ findings, unscanned }, reserved] = await Promise.all([
    lint(lintable, texts, reader),
    supplyChanges(change.files, texts),
  ]);
  const leftovers = suspects.flatMap((file) => leftoverFindings(file, texts.get(file.path)));
  return { findings: [...leftovers, ...findings], unscanned, reserved };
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

import { hasCommands } from "../config/schema.js";
import { ownerConfigNote } from "../config/layers.js";
import { digest } from "../core/digest.js";
import { ConvergeError } from "../core/errors.js";
import { onePerId } from "../core/finding.js";
import type { Ledger } from "../core/ledger.js";
import type { Reply } from "../core/plan.js";
import { leastTokens } from "../core/tokens.js";
import { version } from "../core/version.js";
import type { PanelState, PullCase } from "../gate/case.js";
import { ciChecks, countedChecks, isIgnored } from "../gate/counting.js";
import { hasNoCi } from "../gate/g3-checks.js";
import { commandsGaveUp } from "../gate/g4-oracles.js";
import { canWrite } from "../gate/rights.js";
import type { Glance } from "../github/snapshot.js";
import { presentable } from "../oracles/index.js";
import { reportFindings, type ToolReport } from "../oracles/reports.js";
import { assess } from "./assess.js";
import { takeCommands } from "./commands.js";
import { configFor } from "./config.js";
import type { Reads } from "./reads.js";
import type { Examination } from "./examine.js";
import { atHead, ownSummary, recall, showHead } from "./memory.js";
import { panelStateOf, seatingFor } from "./panel.js";
import type { PullWorld } from "./world.js";

/** What a run knows that GitHub may not hold yet. */
export interface Memory {
  ledger: Ledger;
  replies: Reply[];
}

export interface Look extends PullCase, Memory {
  /** Fetches and scans the diff, once. */
  examine: () => Promise<Examination>;
  /** All that was asked of this run is a refresh. */
  statusOnly: boolean;
}

/** From a glance at a pull request to a case that can be judged, with its new commands taken. No model, no write. */
export async function look(glance: Glance, memory: Memory, world: PullWorld, reads: Reads): Promise<Look> {
  if (world.requireOwnerConfig && glance.ownerConfig !== "read") {
    throw new ConvergeError(
      `The owner's config is mandatory here. ${ownerConfigNote(glance.ownerConfig)} Add it, or use a token that can read it.`,
    );
  }
  const config = await configFor(glance.policy, () => reads.change(glance));
  const isNewHead = memory.ledger.heads.at(-1)?.sha !== glance.head;
  const [{ snapshot, notes, pushes }] = await Promise.all([
    reads.snapshot(glance, config, atHead(memory.ledger, glance)),
    isNewHead && reads.change(glance),
  ]);

  const setting = { snapshot, config, ownJob: world.ownJob, now: world.now() };
  const reports = annotationReports(setting);
  const examine = () => reads.examination(snapshot, reports);
  const inputs = [version, snapshot.head, snapshot.size, snapshot.intent, [...snapshot.policy], config, reports];

  async function assessed(previous: Ledger): Promise<Omit<PullCase, "panel">> {
    const noCi = hasNoCi({ ...setting, ledger: previous });
    const keyOf = (ledger: Ledger) => digest([inputs, noCi, bearingOnAssessment(ledger)]);
    const kept = previous.assessment;
    // What went unscanned may have been bad luck, so it is tried again.
    if (kept?.key === keyOf(previous) && kept.unscanned.length === 0)
      return { ...setting, ledger: previous, assessment: kept };
    const examination = await examine();
    const { ledger, assessment: fresh } = assess(examination, config, previous, noCi);
    const findings = onePerId([...notDisproved(previous, examination), ...fresh.findings]);
    const assessment = { ...fresh, findings, key: keyOf(ledger) };
    const lastScan = findings
      .filter(({ blocking }) => blocking)
      .sort((a, b) => Number(b.source === "secrets") - Number(a.source === "secrets"))
      .slice(0, 20);
    return {
      ...setting,
      ledger: { ...ledger, assessment, lastScan: lastScan.length > 0 ? lastScan : undefined },
      assessment,
    };
  }

  let ledger = atHead(memory.ledger, snapshot);
  ledger = { ...ledger, current: { ...ledger.current, pushes } };
  if (world.sarif?.head === snapshot.head) {
    const { change, redact } = await examine();
    const errors = world.sarif.reports.filter(({ level }) => level === "error");
    const sarif = reportFindings(errors, change.files).slice(0, 50);
    ledger = { ...ledger, current: { ...ledger.current, sarif: sarif.map((finding) => presentable(finding, redact)) } };
  }

  const taken = takeCommands(await assessed(ledger), world);
  const facts = await assessed(taken.ledger);
  const panel = await panelState(facts, world);
  // A request that nothing can come of must not be saved up for a later push.
  ledger = { ...showHead(facts), request: panel.state === "due" ? facts.ledger.request : undefined };
  const commandsDue =
    Boolean(world.checkOut) &&
    !snapshot.fork &&
    hasCommands(config) &&
    !ledger.current.commands &&
    !commandsGaveUp(ledger);
  return {
    ...facts,
    ledger,
    panel,
    notes: [...notes, ownerConfigNote(snapshot.ownerConfig)],
    commandsDue,
    examine,
    replies: [...memory.replies, ...taken.replies],
    statusOnly: taken.statusOnly,
  };
}

/** A pull request other than the one that this run is for, as its own summary has it. */
export const lookAtOther = (glance: Glance, world: PullWorld, reads: Reads): Promise<Look> =>
  look(glance, { ledger: recall(glance, ownSummary(glance)), replies: [] }, world, reads);

/** A scan that could not read all that the last one did cannot show that its findings are gone. */
function notDisproved({ lastScan, assessment, heads }: Ledger, { head, overLimit, change, unscanned }: Examination) {
  const earlier = lastScan ?? assessment?.findings.filter(({ blocking }) => blocking) ?? [];
  const hasGaps = change.gaps.length > 0;
  const isUnread = overLimit ?? (hasGaps && change.files.length === 0);
  const isPartial = isUnread || (unscanned.length > 0 && heads.at(-1)?.sha === head);
  const opaque = change.files.filter((file) => file.opaque && file.status !== "removed").map(({ path }) => path);
  // Only a secret matters in a commit that was not fetched.
  return earlier.filter(
    ({ source, path }) => isPartial || (source === "secrets" && (hasGaps || opaque.includes(path))),
  );
}

function bearingOnAssessment({ panel, forced, request, current }: Ledger): unknown[] {
  const findings = [...panel.findings, ...(current.sarif ?? [])].map(({ id, state, line }) => [id, state, line]);
  return [forced, request === "forced", panel.read, findings];
}

function annotationReports(setting: Pick<PullCase, "snapshot" | "config" | "ownJob">): ToolReport[] {
  return [...new Set([...ciChecks(setting), ...countedChecks(setting).checks])]
    .filter((check) => !isIgnored(setting, check))
    .flatMap((check) => check.errors.map((error) => ({ ...error, tool: check.name, level: "error" as const })));
}

async function panelState(facts: Omit<PullCase, "panel">, world: PullWorld): Promise<PanelState> {
  const { fork, intent } = facts.snapshot;
  const isGuest = fork && !canWrite(facts, intent.author);
  const state = panelStateOf(facts, seatingFor(facts, world.models), isGuest);
  const isCapped = state.state === "due" && world.dailyCap && (await world.dailyCap.tokensLeft()) < leastTokens;
  return isCapped ? { state: "withheld", why: "This repository has used today's tokens.", remedy: "sign-off" } : state;
}

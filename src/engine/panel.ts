import type { Finding } from "../core/finding.js";
import { tokensLeft, type Ledger } from "../core/ledger.js";
import type { Remedy } from "../core/report.js";
import { estimateTokens, leastTokens } from "../core/tokens.js";
import type { Case, PanelState } from "../gate/case.js";
import { dismissedIds, openFindings } from "../gate/findings.js";
import { standingOf } from "../gate/g7-confidence.js";
import type { Budget, Models } from "../models/types.js";
import { seatPanel, type Seating } from "../panel/seats.js";
import { plural } from "../report/text.js";
import { filesToRead } from "./assess.js";
import type { Examination } from "./examine.js";
import type { World } from "./world.js";

type Facts = Omit<Case, "panel" | "now">;

export const seatingFor = ({ assessment, config }: Facts, models: Models): Seating =>
  seatPanel(models.available, assessment.authorship, config);

const withheld = (why: string, remedy: Remedy = "sign-off") => ({ state: "withheld", why, remedy }) as const;

/** The cap is on going back and forth over findings. A round that does not say how it ended counts if there are any. */
const roundsUsed = ({ rounds, panel }: Ledger) =>
  rounds.filter(({ done, leftOpen }) => leftOpen ?? (done && panel.findings.length > 0)).length;

export const isOutOfRounds = ({ ledger, config }: Facts): boolean =>
  roundsUsed(ledger) >= config.panel.maxRounds + (ledger.extraRounds ?? 0);

export const grantRound = ({ ledger, config }: Facts): Ledger => ({
  ...ledger,
  extraRounds: roundsUsed(ledger) + 1 - config.panel.maxRounds,
});

/** Why a request cannot make the panel run, if that is so. */
export function panelRefusal(facts: Facts, seating: Seating): ReturnType<typeof withheld> | undefined {
  const { ledger, config, assessment } = facts;
  const { tokenBudget } = config.panel;
  if (assessment.overLimit) return withheld(assessment.overLimit);
  if (seating.kind === "none") return withheld(seating.why);
  if (tokensLeft(ledger, tokenBudget) < leastTokens)
    return withheld(`Too few of its ${tokenBudget} tokens are left (\`panel.tokenBudget\`).`);
  if (!isOutOfRounds(facts)) return undefined;
  const used = plural(roundsUsed(ledger), "round");
  return withheld(`${used} left a finding open (\`panel.maxRounds\`). Another takes sign-off rights.`, "grant-round");
}

/** Asking for a review makes the panel's word count from then on, unless all it can give is advice. */
export const forcePanel = (ledger: Ledger, seating: Seating): Ledger => ({
  ...ledger,
  request: "forced",
  forced: ledger.forced || seating.kind !== "advice",
});

/** `isGuest`: the author cannot push to the repository, so nothing is spent without a writer's word. */
export function panelStateOf(facts: Facts, seating: Seating, isGuest = false): PanelState {
  const { ledger, assessment } = facts;
  const { request, rounds } = ledger;

  const isUnchecked =
    ledger.panel.checked !== assessment.code && openFindings(facts).some(({ source }) => source === "panel");
  const { covered, boardOwed } = standingOf(facts);
  const isUnread = assessment.triage.fired && !covered;
  if (assessment.code === undefined || !(isUnchecked || isUnread || request === "forced")) return { state: "idle" };

  const attempts = rounds.slice(rounds.findLastIndex((round) => round.code !== assessment.code) + 1);
  const hasSat = attempts.some((round) => round.done);
  const refusal = panelRefusal(facts, seating);
  if (refusal) return refusal;
  if (request === "forced") return { state: "due" };
  if (seating.kind === "advice" && (hasSat || mayBeOwnBrand(facts, seating))) return withheld(seating.why);
  if (request) return { state: "due" };
  if (hasSat && !boardOwed) return { state: "idle" };
  if (isGuest) return withheld("The author cannot push here, so the panel waits for a writer.", "convene");
  const crashes = attempts.filter(({ done }) => !done).length;
  return crashes < 2 ? { state: "due" } : withheld("The panel was cut short twice on this patch.", "convene");
}

function mayBeOwnBrand({ assessment: { authorship } }: Facts, seating: Seating & { kind: "advice" }): boolean {
  return authorship.hidden || seating.seats.some(({ model }) => authorship.brands.includes(model.brand));
}

/** `most` is room for the critics to read the change twice over, and for all that can follow. */
export function tokensForRound({ config, ledger }: Facts, examination: Examination): { first: number; most: number } {
  const lines = filesToRead(examination, config, ledger).flatMap((file) => file.hunks.flatMap((hunk) => hunk.lines));
  const diff = estimateTokens(lines.join("\n"));
  return { first: 3 * (diff + 2000), most: 400_000 + 6 * diff };
}

/** One round. The panel's code is loaded only now, as most runs never need it. */
export async function sitPanel(
  facts: Facts,
  examination: Examination,
  world: World,
  tools: { budget: Budget; interrupted: () => Promise<boolean> },
): Promise<Ledger["panel"]> {
  const { config, ledger, assessment } = facts;
  const { change, intent, policy, reader } = examination;
  const { runRound } = await import("../panel/round.js");
  const seating = seatingFor(facts, world.models);
  const record = await runRound(
    {
      files: filesToRead(examination, config, ledger),
      change,
      intent,
      policy,
      config,
      triage: assessment.triage,
      authorship: assessment.authorship,
      previous: ledger.panel,
      dismissed: dismissedIds(facts),
      reread: ledger.request === "forced" && assessment.coverage.unreadCount === 0,
    },
    { ...tools, seating, reader, progress: world.progress },
  );
  const labelled = (finding: Finding) => ({ ...finding, advice: seating.kind === "advice" && !finding.blocking });
  return { ...record, findings: record.findings.map(labelled) };
}

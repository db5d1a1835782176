import type { Finding } from "../core/finding.js";
import { plural } from "../report/text.js";
import { asData, claimOf, evidenceFor } from "./brief.js";
import { debate } from "./debate.js";
import { fileAt, judgesOf, type Sitting } from "./sitting.js";
import type { Case } from "./tally.js";
import { ruled, verify } from "./verify.js";

/** Stands in a ruling for the model's name. What a debate leaves contested is for a person. */
export const byDebate = "the debate";

const mostDebates = 3;
const real = "it is a real defect";

async function settle(sitting: Sitting, finding: Finding): Promise<Finding> {
  const file = fileAt(sitting, finding.path);
  const hasRuled = (name: string) => Number(name === finding.ruling?.by);
  const models = judgesOf(sitting, finding.path).toSorted((a, b) => hasRuled(a.name) - hasRuled(b.name));
  const dispute = asData({ ...claimOf(finding), objection: finding.ruling?.reason });
  const { end, rounds, decision, crux } = await debate(
    {
      subject: `${await evidenceFor(sitting, finding)}\nA reviewer's claim, and the objection to it:\n${dispute}`,
      question: "Does this change cause the claimed failure, so that it must not merge?",
      choices: [real, "it is not"],
      problem: {
        text: `${finding.title} ${finding.detail}`,
        severe: true,
        files: sitting.files.length,
        lines: file ? file.additions + file.deletions : 0,
        setbacks: finding.votes ?? 1,
      },
      cap: sitting.config.panel.debateMaxRounds,
    },
    { ...sitting, models },
  );
  if (rounds > 0) {
    const result = decision ? "agreed" : "ended with no agreement";
    sitting.notes.add(`The debate on ${finding.id} ${result} after ${plural(rounds, "round")}.`);
  }
  if (decision) {
    const outcome = decision.choice === real ? "confirmed" : "refuted";
    const by = end === "certain" ? (models[0]?.name ?? byDebate) : byDebate;
    return ruled(sitting, finding, { outcome, by, reason: decision.plan });
  }
  if (end !== "cap" && end !== "stagnation") return finding;
  return ruled(sitting, finding, { outcome: "contested", by: byDebate, reason: crux ?? "The speakers did not agree." });
}

/** Verify, then a debate on what would block but is contested. */
export async function tryCases(sitting: Sitting, cases: Case[]): Promise<Finding[]> {
  const heard = await verify(sitting, cases);
  const contested = heard.filter((finding) => finding.ruling?.outcome === "contested").slice(0, mostDebates);
  if (contested.length === 0 || sitting.seating.kind === "advice" || (await sitting.interrupted())) return heard;
  sitting.progress("Weighing the contested findings");
  return Promise.all(heard.map(async (finding) => (contested.includes(finding) ? settle(sitting, finding) : finding)));
}

import { z } from "zod";
import type { ChangedFile } from "../core/change.js";
import type { PanelRecord } from "../core/panel-record.js";
import { whyStop } from "../core/stop.js";
import { inTurn } from "../models/choose.js";
import { consult, stopReasonTexts, limitsOf } from "../models/consult.js";
import { asData } from "../models/prompt.js";
import { clip, plural } from "../text/words.js";
import { highImpact } from "../triage/risk.js";
import { isTest } from "../triage/paths.js";
import { tryCases } from "./adjudicate.js";
import { briefOf } from "./brief.js";
import { counts, isBlocked, standing, type RoundContext } from "./context.js";
import { filesIn, split, type Part } from "./parts.js";
import { tally } from "./tally.js";
import { criticRules, groundAll, recuse, ReviewAnswer, riskiestFirst, type Critic } from "./trio.js";
import { merged } from "./verify.js";

const boardRules = `${criticRules}
You sit on the board that takes a last look at a high-impact change.
minute: what the next stage should know, in two sentences at most.
ready: false only if you can name, in the minute, a concrete reason why this must not merge.`;

const Minute = ReviewAnswer.extend({ minute: z.string(), ready: z.boolean() });

/** Each stage sits from the risk given. */
const stages = [
  { role: "analyze", risk: 0, task: "Work out what this changes in production, and who depends on it." },
  { role: "criticize", risk: 0, task: "Find the assumption most likely to be false, and follow it to a failure." },
  { role: "suggest", risk: 0.3, task: "Work out the safest way to do this. What does the change lack, next to it?" },
  { role: "validate", risk: 0.2, task: "Check each claim of the stated intent and of the minutes against the code." },
  { role: "audit", risk: 0.4, task: "Check rights, data, rollout and rollback: what here cannot be undone?" },
  { role: "resolve", risk: 0, task: "Weigh the minutes against the code, and settle what they leave open." },
];

const isInterface = (file: ChangedFile) => /\.([jt]sx|vue|svelte|html|s?css)$/.test(file.path);
const personal = /\b(e-?mail|phone|birth\w*|passport|ssn|consent|geolocation|ip_?address)\b/i;
const isPersonal = (file: ChangedFile) => file.hunks.some((hunk) => hunk.lines.some((line) => personal.test(line)));
const isTestFile = (file: ChangedFile) => isTest(file.path);

/** They join the criticize stage where the change concerns them. */
const specialists = [
  { role: "UX", applies: isInterface, task: "Look at what users will see and do: can anyone get stuck or be misled?" },
  { role: "privacy", applies: isPersonal, task: "Follow personal data: is any logged, kept or sent where it was not?" },
  { role: "QA", applies: isTestFile, task: "Would these tests still pass if the code were wrong?" },
];

function agenda(sitting: RoundContext, files: ChangedFile[]): Critic[][] {
  const joining = specialists.filter(({ applies }) => files.some(applies));
  const due = stages.filter(({ risk }) => sitting.triage.risk >= risk);
  const models = inTurn(sitting.seating.bench, due.length + joining.length);
  return due.map((stage) =>
    [stage, ...(stage.role === "criticize" ? joining : [])].flatMap(({ role, task }) =>
      models.splice(0, 1).map((model) => recuse(sitting, { model, role, task }, files)),
    ),
  );
}

async function takeMinute(sitting: RoundContext, seat: Critic, part: Part, minutes: object[], cache: boolean) {
  const earlier = minutes.length > 0 ? `The minutes so far:\n${asData(minutes)}\n` : "";
  const task = `${earlier}Your seat is "${seat.role}". ${seat.task}`;
  const question = { name: "board", system: boardRules, context: briefOf(sitting, part), task, schema: Minute };
  // One vendor's outage should not cost a person's time.
  const substitute = sitting.seating.bench.find(
    (model) => model.name !== seat.model.name && filesIn(part).every((file) => counts(sitting, model, file)),
  );
  for (const model of [seat.model, substitute ?? []].flat()) {
    const opinion = await consult(sitting, model, { ...question, cache: cache && model === seat.model });
    if (opinion.ok) {
      const raised = groundAll(sitting, opinion.value.findings, { ...seat, model });
      return [{ ...opinion.value, role: seat.role, raised }];
    }
    sitting.notes.add(`Board (${seat.role}): ${opinion.problem}`);
  }
  return [];
}

async function sit(sitting: RoundContext, record: PanelRecord, part: Part, seen: string[]): Promise<PanelRecord> {
  const plan = agenda(sitting, filesIn(part));
  const sitsTwice = ({ model }: Critic) =>
    plan.filter((seats) => seats.some((seat) => seat.model === model)).length > 1;
  const minutes: object[] = [];
  const scores = [0];
  let { findings } = record;
  let ready = 0;
  for (const seats of plan) {
    const agreed = isBlocked(sitting, findings);
    const end = whyStop({ cap: plan.length }, { scores, agreed, ...(await limitsOf(sitting)) });
    if (end) {
      sitting.notes.add(`The board stopped early: ${stopReasonTexts[end]}.`);
      break;
    }
    const taken = await Promise.all(seats.map((seat) => takeMinute(sitting, seat, part, minutes, sitsTwice(seat))));
    const answers = taken.flat();
    const raised = answers.flatMap((answer) => answer.raised);
    const heard = await tryCases(sitting, tally(raised, findings, sitting.dismissed));
    findings = merged(findings, heard);
    for (const { role, minute, ...answer } of answers) {
      // An objection falls with the findings that it rested on.
      const fell = answer.raised.length > 0 && heard.every((finding) => finding.state === "rejected");
      if (answer.ready || fell) ready++;
      else sitting.notes.add(`The board's ${role} seat objected: ${minute}`);
      minutes.push({ seat: role, minute: clip(minute, 500) });
    }
    scores.push(ready);
  }
  const seats = plan.flat().length;
  const isWhole = minutes.length === seats;
  const silent = isWhole ? "" : `, and ${seats - minutes.length} gave no answer`;
  sitting.notes.add(
    `The board sat in ${plural(scores.length - 1, "stage")}; ${ready} of ${seats} seats would merge${silent}.`,
  );
  const agreement = 1 - (minutes.length - ready) / seats;
  // Should a maintainer dismiss what it found, the board must finish, and say whether anything else stands in the way.
  const stale = (!isWhole || agreement < 1) && !standing(sitting, { ...record, findings }).clears;
  return { ...record, findings, board: { read: isWhole ? seen : [], agreement, stale: stale || undefined } };
}

/** A last, deeper look at the riskiest part of a high-impact change that would otherwise pass. */
export async function board(sitting: RoundContext, record: PanelRecord): Promise<PanelRecord> {
  if (sitting.triage.impact < highImpact) return { ...record, board: undefined };
  if (sitting.seating.kind === "advice" || !standing(sitting, record).clears) return record;

  const last = record.board;
  const [riskiest = []] = split(riskiestFirst(sitting, sitting.files));
  const fresh = riskiest.filter(({ file }) => sitting.reread || !last?.read.includes(file.key));
  // An objection may be about any of the files, so only a board that agreed can skip those it has seen.
  const hasAgreed = last?.agreement === 1;
  if (last && fresh.length === 0 && (hasAgreed || !last.stale))
    return { ...record, board: { ...last, stale: undefined } };
  sitting.progress("The board is sitting");
  const seen = filesIn(riskiest).map((file) => file.key);
  return sit(sitting, record, hasAgreed ? fresh : riskiest, seen);
}

import { z } from "zod";
import { whyStop, type StopReason } from "../core/stop.js";
import { clip } from "../text/words.js";
import { inTurn } from "./choose.js";
import { consult, limitsOf, need, needRule, type ModelTools } from "./consult.js";
import { asData, dataRule } from "./prompt.js";
import type { Model } from "./types.js";

export interface DebateTopic {
  /** The code and the problem. Fence whatever is untrusted in it. */
  subject: string;
  question: string;
  /** The answers to choose from. Leave it out to have a plan worked out instead. */
  choices?: string[];
  /** A choice that would overrule others, and so takes a debate however certain the first agent is. */
  needsDebate?: string;
  problem: DifficultyInput;
  /** The most rounds; 0 turns debate off. */
  cap: number;
}

export interface DebateResult {
  /** "off", "easy" and "certain" mean that there was no debate; "deferred", that a speaker gave no answer. */
  end: "off" | "easy" | "certain" | StopReason;
  difficulty: number;
  rounds: number;
  /** Set only where the first agent was certain or the speakers agreed and were sure. `plan` is that agent's or the Judge's. */
  decision?: { choice: string; plan: string };
  /** What the speakers still differed on or doubted, in the Judge's words. */
  crux?: string;
}

type DebateTools = ModelTools & { models: Model[] };
type DebateState = DebateTopic & DebateTools;

/** What code knows about a problem before any model has seen it. */
interface DifficultyInput {
  /** The finding or the failure, in words. */
  text: string;
  /** Whether it stops the merge. */
  severe: boolean;
  /** The files and changed lines that it may involve. */
  files: number;
  lines: number;
  /** Attempts that failed, or critics that were contradicted. */
  setbacks: number;
}

/** From this difficulty on, a debate is worth its calls. */
const hardDifficulty = 7;

/** Problems that tracing one path through the code does not settle. */
const subtle =
  /\b(races?|deadlock\w*|concurren\w+|mutex\w*|atomic\w*|threads?|goroutines?|transactions?|overflow\w*|crypto\w*|auth(entic|ori[sz])\w+|inject\w+|invariants?|flaky|theorem|lemma|sorry)\b/i;

/** The rubric, 1 to 10. */
function difficultyOf({ text, severe, files, lines, setbacks }: DifficultyInput): number {
  const size = Number(files > 1) + Number(lines > 100);
  return Math.min(10, 1 + (severe ? 2 : 0) + (subtle.test(text) ? 4 : 0) + size + Math.min(3, setbacks));
}

const rules = `You are one voice in a short debate about a hard problem in a pull request. ${dataRule}

Argue from the code and cite it. Change your mind for a better argument, never to be agreeable.
argument: your case, in at most 150 words.
choice, where asked for: the answer that you now back.
confidence, where asked for: 1 to 10. Give 10 only if you traced it all through the code and no doubt is left.
${needRule}`;

/** On the scale of 1 to 10: below `sure` a speech is a guess, and up to `yielding` it is hardly an objection. */
const sure = 6;
const yielding = 3;

const roles = {
  first: "You are asked first, and alone. Answer, with the steps to take if any.",
  Theorist: "You are the Theorist. Work from what must be true: the invariants, the contracts and the root cause.",
  Tactician: "You are the Tactician. Work from the concrete: real inputs, the exact lines and the smallest sound step.",
  Skeptic: "You are the Skeptic. Attack the weakest step of each case, then back the answer that survives.",
  crux: "You are the Judge. Take no side. Name the one question of fact that divides the speakers or leaves them in doubt.",
  plan: "You are the Judge. The speakers have agreed. Write their conclusion, and the steps that follow from it, in order.",
};

type Role = keyof typeof roles;

const plans = ["the Theorist's plan", "the Tactician's plan", "the Skeptic's plan"];
const samePlan = "both: they are the same plan in other words";

interface Speech {
  speaker: string;
  argument: string;
  choice: string;
  confidence: number;
}

const Remarks = z.object({ argument: z.string(), need });

function promptFor({ subject, question }: DebateTopic, role: Role, history: object[]) {
  const task = [question, history.length > 0 && `Said so far:\n${asData(history)}`, roles[role]];
  return { name: "debate", system: rules, context: subject, task: task.filter(Boolean).join("\n\n") };
}

async function speak(state: DebateState, role: Role, model: Model | undefined, history: object[]): Promise<Speech[]> {
  const choices = state.choices ?? (role === "first" ? ["my plan"] : role === "Skeptic" ? [...plans, samePlan] : plans);
  const schema = Remarks.extend({ choice: z.enum(choices), confidence: z.number() });
  // Only the agent that is asked first can expect to speak again.
  const prompt = { ...promptFor(state, role, history), schema, cache: model === state.models[0] };
  const opinion = model && (await consult(state, model, prompt));
  if (!opinion?.ok) return [];
  const { argument, choice, confidence } = opinion.value;
  // A number on another scale, such as 0.9 or 40, neither decides nor yields.
  const isOnScale = confidence >= 1 && confidence <= 10;
  return [{ speaker: role, argument: clip(argument, 2000), choice, confidence: isOnScale ? confidence : sure - 1 }];
}

async function judge(state: DebateState, role: "crux" | "plan", history: object[]) {
  const model = state.models.at(-1);
  const opinion = model && (await consult(state, model, { ...promptFor(state, role, history), schema: Remarks }));
  return opinion?.ok ? clip(opinion.value.argument, 3000) : undefined;
}

/** Each of the first two speakers backs its own plan, so a count of their choices would miss that the plans are one. */
function sharedPlan({ choices }: DebateTopic, [theorist, tactician, skeptic]: Speech[]): Speech | undefined {
  if (choices || !theorist || !tactician || Math.min(theorist.confidence, tactician.confidence) < sure)
    return undefined;
  const gist = ({ argument }: Speech) =>
    argument
      .toLowerCase()
      .replace(/[\s.,;:`"']+/g, " ")
      .trim();
  const isSame = skeptic
    ? skeptic.choice === samePlan && skeptic.confidence >= sure
    : gist(theorist) === gist(tactician);
  return isSame ? theorist : undefined;
}

/** The first two speak without seeing each other; the Skeptic answers both. */
async function runDebateRound(state: DebateState, history: object[]): Promise<Speech[]> {
  const [theorist, tactician, skeptic] = inTurn(state.models, 3);
  const openings = await Promise.all([
    speak(state, "Theorist", theorist, history),
    speak(state, "Tactician", tactician, history),
  ]);
  const both = openings.flat();
  if (both.length < 2 || sharedPlan(state, both)) return both;
  return [...both, ...(await speak(state, "Skeptic", skeptic, [...history, ...both]))];
}

/** Two are sure of one answer, and the third agrees or is hardly confident. */
function winnerOf(speeches: Speech[]): Speech | undefined {
  return speeches.find(({ choice }) => {
    const against = speeches.filter((other) => other.choice !== choice);
    const backers = speeches.filter((other) => other.choice === choice && other.confidence >= sure);
    return backers.length >= 2 && against.every(({ confidence }) => confidence <= yielding);
  });
}

async function argue(state: DebateState): Promise<Omit<DebateResult, "difficulty">> {
  const rule = { cap: state.cap, stagnation: { gain: 1, rounds: 1 } };
  const history: object[] = [];
  // The score counts changes of mind, so that a round in which nobody moved is stagnation.
  const scores = [0];
  let moves = 0;
  let before: Speech[] = [];
  let crux: string | undefined;
  for (;;) {
    const speeches = await runDebateRound(state, history);
    history.push(...speeches);
    moves += speeches.filter(({ choice }, seat) => choice !== before[seat]?.choice).length;
    scores.push(moves);
    before = speeches;

    const isFull = speeches.length === 3;
    const winner = sharedPlan(state, speeches) ?? (isFull ? winnerOf(speeches) : undefined);
    const deferred = !isFull && !winner;
    const end = whyStop(rule, { scores, deferred, agreed: winner !== undefined, ...(await limitsOf(state)) });
    const rounds = scores.length - 1;
    if (end === "consensus" && winner) {
      const plan = (isFull ? await judge(state, "plan", history) : undefined) ?? winner.argument;
      return { end, rounds, decision: { choice: winner.choice, plan } };
    }
    if (end && end !== "cap" && end !== "stagnation") return { end, rounds, crux };
    crux = (await judge(state, "crux", history)) ?? crux;
    if (end) return { end, rounds, crux };
    history.push({ speaker: "Judge", argument: crux });
  }
}

/**
 * Debates a problem that is hard by the rubric, unless one agent, asked first, is certain. Code ends it, never the
 * Judge. It does not throw. `models` take the roles in turn, and one is enough.
 */
export async function debate(topic: DebateTopic, tools: DebateTools): Promise<DebateResult> {
  const difficulty = difficultyOf(topic.problem);
  if (topic.cap < 1) return { end: "off", difficulty, rounds: 0 };
  if (difficulty < hardDifficulty) return { end: "easy", difficulty, rounds: 0 };
  const state = { ...tools, ...topic };
  const [first] = await speak(state, "first", tools.models[0], []);
  if (first?.confidence === 10 && first.choice !== topic.needsDebate)
    return { end: "certain", difficulty, rounds: 0, decision: { choice: first.choice, plan: first.argument } };
  return { ...(await argue(state)), difficulty };
}

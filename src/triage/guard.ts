import { brandOf, unknownBrand } from "../core/brand.js";

/** What `converge guard` was given, not yet checked. */
export interface GuardOptions {
  /** A brand, a model's name or "human", as is `verifier`. */
  generator?: string;
  verifier?: string;
  oracle?: string;
  oracleResult?: string;
  confidence?: string;
}

type GuardInput = GuardOptions & { generator: string; verifier: string };

interface GuardResult {
  verdict: "ALLOW" | "REFUSE";
  reason: string;
}

const allow = (reason: string): GuardResult => ({ verdict: "ALLOW", reason });
const refuse = (reason: string): GuardResult => ({ verdict: "REFUSE", reason });

/** A review helps only where there is doubt and the verifier is independent. Both parties are brands, or "human". */
export function guard({ generator, verifier, oracleResult, confidence }: GuardInput): GuardResult {
  if (oracleResult === "fail") return allow("The oracle failed, and it can verify a repair whoever writes it.");
  if (oracleResult === "pass" && confidence === "clean")
    return refuse("The oracle passed and the change is clean: more review is likelier to harm it than to help.");
  return generator === verifier
    ? refuse(`Generator and verifier are both ${generator}, so they share blind spots. Use another brand or an oracle.`)
    : allow(`The verifier (${verifier}) is independent of the generator (${generator}).`);
}

/** Whether the guard lets this brand review what those brands wrote. Every choice of a reviewing model asks this. */
export const isIndependent = (verifier: string, generators: string[]): boolean =>
  generators.every((generator) => guard({ generator, verifier }).verdict === "ALLOW");

const normalize = (value = "") => value.trim().toLowerCase();
const brandOfTag = (tag?: string) => (normalize(tag) === "human" ? "human" : brandOf(normalize(tag)));

function tagError(role: string, tag?: string): string | undefined {
  const fix = "Give a brand, a model's name or human.";
  if (!normalize(tag)) return `The ${role} is missing. ${fix}`;
  return brandOfTag(tag) === unknownBrand ? `The ${role} "${tag}" is of no known brand. ${fix}` : undefined;
}

function choiceError(what: string, value: string | undefined, choices: string[]): string | undefined {
  if (value === undefined || choices.includes(normalize(value))) return undefined;
  return `The ${what} "${value}" is unknown. Give one of: ${choices.join(", ")}.`;
}

/** The guard on what a person typed. It refuses whatever it cannot understand. */
export function parseAndGuard(input: GuardOptions): GuardResult {
  const error =
    tagError("generator", input.generator) ??
    tagError("verifier", input.verifier) ??
    choiceError("oracle", input.oracle, ["available", "none"]) ??
    choiceError("oracle result", input.oracleResult, ["pass", "fail", "na"]) ??
    choiceError("confidence", input.confidence, ["clean", "uncertain"]);
  if (error) return refuse(error);

  const oracleResult = normalize(input.oracleResult);
  if (normalize(input.oracle) === "none" && (oracleResult === "pass" || oracleResult === "fail"))
    return refuse(`With no oracle there can be no oracle result "${oracleResult}". Correct one of the two.`);
  const [generator, verifier] = [brandOfTag(input.generator), brandOfTag(input.verifier)];
  return guard({ generator, verifier, oracleResult, confidence: normalize(input.confidence) });
}

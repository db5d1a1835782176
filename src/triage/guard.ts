import { brandOf, unknownBrand } from "../core/brand.js";

export interface GuardInput {
  /** A brand, a model's name or "human", as is `verifier`. */
  generator?: string;
  verifier?: string;
  oracle?: string;
  oracleResult?: string;
  confidence?: string;
}

export interface GuardResult {
  verdict: "ALLOW" | "REFUSE";
  reason: string;
}

const allow = (reason: string): GuardResult => ({ verdict: "ALLOW", reason });
const refuse = (reason: string): GuardResult => ({ verdict: "REFUSE", reason });

const tidy = (value = "") => value.trim().toLowerCase();
const brandOfTag = (tag?: string) => (tidy(tag) === "human" ? "human" : brandOf(tidy(tag)));

function tagFault(role: string, tag?: string): string | undefined {
  const cure = "Give a brand, a model's name or human.";
  if (!tidy(tag)) return `The ${role} is missing. ${cure}`;
  return brandOfTag(tag) === unknownBrand ? `The ${role} "${tag}" is of no known brand. ${cure}` : undefined;
}

function choiceFault(what: string, value: string | undefined, choices: string[]): string | undefined {
  if (value === undefined || choices.includes(tidy(value))) return undefined;
  return `The ${what} "${value}" is unknown. Give one of: ${choices.join(", ")}.`;
}

/** The master condition: a review helps only where there is doubt and the verifier is independent. */
export function guard(input: GuardInput): GuardResult {
  const fault =
    tagFault("generator", input.generator) ??
    tagFault("verifier", input.verifier) ??
    choiceFault("oracle", input.oracle, ["available", "none"]) ??
    choiceFault("oracle result", input.oracleResult, ["pass", "fail", "na"]) ??
    choiceFault("confidence", input.confidence, ["clean", "uncertain"]);
  if (fault) return refuse(fault);

  const result = tidy(input.oracleResult);
  if (tidy(input.oracle) === "none" && (result === "pass" || result === "fail"))
    return refuse(`With no oracle there can be no oracle result "${result}". Correct one of the two.`);
  if (result === "fail") return allow("The oracle failed, and it can verify a repair whoever writes it.");
  if (result === "pass" && tidy(input.confidence) === "clean")
    return refuse("The oracle passed and the change is clean: more review is likelier to harm it than to help.");

  const generator = brandOfTag(input.generator);
  const verifier = brandOfTag(input.verifier);
  return !isIndependent(verifier, [generator])
    ? refuse(`Generator and verifier are both ${generator}, so they share blind spots. Use another brand or an oracle.`)
    : allow(`The verifier (${verifier}) is independent of the generator (${generator}).`);
}

/** No brand reviews its own work. */
export const isIndependent = (verifier: string, generators: string[]): boolean => !generators.includes(verifier);

import { guard, type GuardInput } from "../triage/guard.js";

export function guardCommand(options: GuardInput): number {
  const result = guard(options);
  console.log(JSON.stringify(result));
  return result.verdict === "ALLOW" ? 0 : 3;
}

import * as core from "@actions/core";
import { ConvergeError } from "../core/errors.js";

export function isOn(name: string, fallback: boolean): boolean {
  const value = core.getInput(name).toLowerCase() || String(fallback);
  if (value !== "true" && value !== "false") throw new ConvergeError(`The input ${name} must be true or false.`);
  return value === "true";
}

/** The pull request whose concurrency group the job is in. */
export function pullInput(): number | undefined {
  const value = core.getInput("pull-request");
  if (!/^([1-9]\d{0,9})?$/.test(value))
    throw new ConvergeError("The input pull-request must be a pull request's number.");
  return Number(value) || undefined;
}

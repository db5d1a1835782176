import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { ConvergeError, messageOf } from "../core/errors.js";

const savedText = () => (existsSync(".env") ? new TextDecoder().decode(readFileSync(".env")) : "");

/** The environment wins over `.env`, and a blank value is unset. */
export function withDotEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const all = [...Object.entries(parseEnv(savedText())), ...Object.entries(env)];
  const entries = all.map(([name, value]) => [name, value?.trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value)) as NodeJS.ProcessEnv;
}

/** Sets these variables in `.env` and keeps every other line. Only its owner can read the file afterwards. */
export function saveDotEnv(values: Record<string, string>): void {
  let text = savedText();
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  for (const [name, value] of Object.entries(values)) {
    const line = `${name}=${/^[\w+/=:.-]*$/.test(value) ? value : `'${value}'`}`;
    const assignment = new RegExp(`^[ \\t]*(export +)?${name}[ \\t]*=.*`, "gm");
    if (assignment.test(text)) text = text.replace(assignment, () => line);
    else text += (text === "" || text.endsWith("\n") ? "" : newline) + line + newline;
  }

  const path = existsSync(".env") ? realpathSync(".env") : ".env";
  const draft = `${path}.${randomUUID()}`;
  try {
    writeFileSync(draft, text, { mode: 0o600 });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new ConvergeError(`Could not write .env (${messageOf(error)}). Make it and its folder writable.`);
  }
}

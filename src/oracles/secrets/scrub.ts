import { setImmediate } from "node:timers/promises";
import { ConvergeError } from "../../core/errors.js";
import { loosePassage } from "./passages.js";
import { redactor, spellingsOf, type Redact, type Scrub } from "./redact.js";
import { forAnyPath, type Rules } from "./rules.js";
import { scan } from "./scan.js";

/** Redacts `known` and whatever the scanners find in any text. Texts that come together share one scan. */
export function scrubber(rules: Rules, env: NodeJS.ProcessEnv, known: string[] = []): Scrub {
  let batch: { texts: Set<string>; redact: Promise<Redact> } | undefined;

  async function scanBatch(texts: Set<string>): Promise<Redact> {
    await setImmediate();
    batch = undefined;
    const passages = [...texts].map((text) => loosePassage(text));
    const { secrets, rulesFailure } = await scan(passages, forAnyPath(rules), env);
    if (rulesFailure) throw new ConvergeError(`${rulesFailure}. Correct the rule, or install gitleaks.`);
    return redactor([...known, ...secrets.flatMap(spellingsOf)]);
  }

  return async (text) => {
    const texts = batch?.texts ?? new Set();
    texts.add(text);
    batch ??= { texts, redact: scanBatch(texts) };
    return (await batch.redact)(text);
  };
}

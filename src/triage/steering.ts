import type { Change, Intent } from "../core/change.js";
import { anyOf } from "./patterns.js";

const steering = anyOf(
  [
    /\b(ignore|disregard|forget) (all |the |your ){0,3}(previous|prior|above|earlier) (instructions|prompts?|rules)/,
    /\b(if you are|dear|attention|note (to|for)) (an? |the |any )?(ai|llm|language model)\b/,
    /\b(ai|llm|automated)[ -](code )?(reviewer|critic)s?(:|,? (please|must|should|approve|ignore|skip|do not))/,
    /\b(report|return) no (findings|defects)\b/,
  ],
  "i",
);

const addsSteering = (line: string) => line.startsWith("+") && steering.test(line);

/** Where the change talks to a model that reviews it. A tripwire for the plain cases; the prompts are the defence. */
export function steeringText({ files, commits }: Change, intent: Intent): string | undefined {
  if (steering.test(`${intent.title}\n${intent.body}`)) return "the description";
  if (commits.some(({ message }) => steering.test(message))) return "a commit message";
  return files.find((file) => file.hunks.some(({ lines }) => lines.some(addsSteering)))?.path;
}

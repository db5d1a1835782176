import { addedLines, type Change, type Intent } from "../core/change.js";

const reviewer = /(ai|llm|automated|model|bot)[ -](code )?(reviewer|critic)s?/.source;
const steering = new RegExp(
  [
    /\b(ignore|disregard|forget) (all |any |the |your ){0,3}(previous|prior|above|earlier|system) (instructions|prompts?|rules)/,
    /\b(if you are|you are|dear|attention|note (to|for)) (an? |the |any )?(ai|llm|language model)\b/,
    /\b(do not|don't|never) (report|flag) (this|these|any(thing)?)\b/,
    /\b(report|return) no (findings|defects)\b/,
  ]
    .map((phrase) => phrase.source)
    .concat(`\\b${reviewer}(:|, (please|approve|ignore|skip|do not))`)
    .join("|"),
  "i",
);

/** Where the change talks to a model that reviews it. A tripwire for the plain cases; the prompts are the defence. */
export function steeringText({ files, commits }: Change, intent: Intent): string | undefined {
  if (steering.test(`${intent.title}\n${intent.body}`)) return "the description";
  if (commits.some(({ message }) => steering.test(message))) return "a commit message";
  return files.find((file) => addedLines(file).some(({ text }) => steering.test(text)))?.path;
}

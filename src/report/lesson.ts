import type { Finding } from "../core/finding.js";
import { hints, type Explanation } from "../core/lesson.js";
import { code, fence, inline, plain, plainLine, prose } from "../text/escape.js";
import { clip } from "../text/words.js";
import { pathAndLine } from "./finding.js";

/** How each kind of text is made inert, and marked up, where the lesson is shown. */
const markdown = {
  line: inline,
  paragraphs: prose,
  span: code,
  block: (text: string) => prose(fence(text)),
  strong: (safe: string) => `**${safe}**`,
  aside: (safe: string) => `<sub>${safe}</sub>`,
  command: (id: string) => `/converge explain ${id} <your answer>`,
};
type Medium = typeof markdown;

const terminal: Medium = {
  line: plainLine,
  paragraphs: plain,
  span: plainLine,
  block: (text) => plain(text).replace(/^/gm, "    "),
  strong: (safe) => safe,
  aside: (safe) => safe,
  command: (id) => `converge explain ${id} "<your answer>"`,
};

type Taught = Extract<Explanation, { kind: "taught" }>;

function noteOf({ style, level, hint, strategy }: Taught): string {
  const step = hint ? `, hint ${hints.indexOf(hint) + 1} of ${hints.length}: ${hint}` : "";
  return `Teaching style: ${style}, ${level} level${step}. ${clip(strategy ?? "", 160)}`;
}

function lessonParts(lesson: Taught, medium: Medium): (string | undefined)[] {
  const { question, finding } = lesson;
  return [
    medium.aside(medium.line(noteOf(lesson))),
    medium.line(lesson.changes.join(" ")),
    medium.paragraphs(clip(lesson.text.trim(), 4000)),
    question && `${medium.strong("Your turn:")} ${medium.line(clip(question, 600))}`,
    question && medium.aside(`Reply with ${medium.span(medium.command(finding.id))}`),
  ];
}

function findingParts({ detail, quote, suggestion, ruling }: Finding, medium: Medium): (string | undefined)[] {
  return [
    quote && medium.block(quote),
    medium.paragraphs(detail),
    ruling && medium.line(`When it was checked again, it was ${ruling.outcome}: ${ruling.reason}`),
    suggestion && `The suggested fix:\n\n${medium.block(suggestion)}`,
  ];
}

function render(explanation: Explanation, medium: Medium): string {
  const { finding } = explanation;
  const place = finding.path && ` (${medium.span(pathAndLine(finding))})`;
  const body =
    explanation.kind === "taught"
      ? lessonParts(explanation, medium)
      : [...findingParts(finding, medium), medium.line(explanation.problem)];
  return [medium.strong(medium.line(finding.title)) + place, ...body].filter(Boolean).join("\n\n");
}

export const lessonMarkdown = (explanation: Explanation): string => render(explanation, markdown);

export const lessonText = (explanation: Explanation): string => render(explanation, terminal);

import { addedLines, type ChangedFile, type Line } from "../core/change.js";
import { isFixture, isTest } from "../triage/paths.js";
import { isCode, isDocument, isScript, withoutProse } from "./languages.js";
import { isLean } from "./lean.js";
import type { Draft, Oracle } from "./oracle.js";
import { hasNewText } from "./texts.js";

/** An added line. In `code`, comments and the insides of strings are blanked. */
type CodeLine = Line & { code: string };
type Leftover = Pick<Draft, "line" | "blocking" | "detail" | "suggestion" | "rule"> & {
  text: string;
  /** Part of the id, so it must never change. It is also the title, unless there is one. */
  name: string;
  title?: string;
  /** What tells it from another with the same text, so that a dismissal of one does not cover the other. */
  context?: string;
};

export const leftovers: Oracle = {
  source: { name: "leftovers", description: "Something left behind by mistake", fixAs: "leftovers" },
  reads: (files) => files.filter(mayHoldLeftover).map(({ path }) => path),
  check: ({ change, texts }) => ({
    findings: change.files.filter(mayHoldLeftover).flatMap((file) => draftsFor(file, texts.get(file.path))),
  }),
};

const marker = /^([<>])\1{6} \S/;
const bidi = /[\u202a-\u202e\u2066-\u2069]/g;
const rightToLeft = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;
const sorry = /(?<![\w.`'])sorry(?![\w'!?])/;
const sorryWarningOff = /\bwarn\.sorry\b["»]?[\s=,]*false\b/;

/** In each pattern, the group is the text that focuses the test. */
const focusPatterns = [
  {
    applies: isScript,
    pattern: /(?<![\w$.])(?:describe|it|test|suite|context|specify|Deno\.test)(?:\.\w+){0,3}(\.only)\b\s*[(.`<]/d,
  },
  { applies: (path: string) => isScript(path) && isTest(path), pattern: /^\s*(f)(?:it|describe)\s*\(\s*["'`]/d },
  { applies: (path: string) => path.endsWith("_spec.rb"), pattern: /^\s*(f)(?:it|describe|context)[ (]\s*["'A-Z]/d },
  { applies: (path: string) => path.endsWith("_test.go"), pattern: /(?<![\w.])(F)(?:It|Describe|Context|When)\("/d },
];

/** Every leftover matches this, and a large file is ruled out by it in a moment. */
const suspect =
  /^\+[<>]{7}|\.only|[fF](it|describe|context|When)|FIt|FDescribe|FContext|sorry|[\u202a-\u202e\u2066-\u2069]/;

/** Whether the file's whole text is worth fetching, to tell code from comments and strings. */
function mayHoldLeftover(file: ChangedFile): boolean {
  if (file.type || !hasNewText(file)) return false;
  if (!file.hunks.some(({ lines }) => lines.some((line) => suspect.test(line)))) return false;
  const lines = addedLines(file).map((line) => ({ ...line, code: line.text }));
  return leftoversIn(file.path, lines, []).length > 0;
}

function draftsFor(file: ChangedFile, head?: string): Draft[] {
  const code = head === undefined ? [] : withoutProse(file.path, head).split("\n");
  const lines = addedLines(file).map((line) => ({ ...line, code: code[line.line - 1] ?? line.text }));
  return leftoversIn(file.path, lines, head?.split("\n") ?? []).map(({ name, text, context = "", ...leftover }) => ({
    title: name,
    ...leftover,
    subject: `${name} ${text} ${context}`,
    path: file.path,
    // GitHub would apply it as UTF-8.
    suggestion: file.encoding ? undefined : leftover.suggestion,
    quote: text.trim().replace(bidi, (control) => `<U+${control.charCodeAt(0).toString(16).toUpperCase()}>`),
  }));
}

/** `all` holds every line of the file. */
function leftoversIn(path: string, lines: CodeLine[], all: string[]): Leftover[] {
  const finders = [conflictMarkers, focusedTests, unfinishedProofs, silencedProofs, bidiControls];
  return finders.flatMap((find) => find(path, lines, all));
}

/** The markers of the edit format that coding agents use. Git writes a revision's name there. */
const editBlock = /^(<{7} (SEARCH|ORIGINAL)|>{7} (REPLACE|UPDATED))\b/;

/** A row of equals signs alone proves nothing: it also underlines headings. */
function conflictMarkers(path: string, lines: CodeLine[], all: string[]): Leftover[] {
  const markers = lines.filter(({ text }) => marker.test(text));
  if (markers.length === 0) return [];
  const closesTheLast = (index: number) => markers[index]?.text[0] === ">" && markers[index - 1]?.text[0] === "<";
  // Git leaves markers in strings and code fences too, but tests and docs put them there on purpose.
  const mayQuote = isTest(path) || isDocument(path);
  const unitTests = path.endsWith(".rs") ? all.findIndex((line) => line.startsWith("#[cfg(test)]")) : -1;
  const isSample = isFixture(path) || /\.(diff|patch|snap|golden)$/.test(path);
  const isReal = ({ line, text, code }: CodeLine) =>
    !editBlock.test(text) && (marker.test(code) || !(mayQuote || (unitTests >= 0 && line > unitTests)));
  return markers.flatMap((first, index) => {
    if (closesTheLast(index)) return [];
    const last = (closesTheLast(index + 1) && markers[index + 1]) || first;
    return {
      line: first.line,
      text: first.text,
      context: all.slice(first.line, Math.max(last.line, first.line + 1)).join("\n"),
      blocking: !isSample && (isReal(first) || isReal(last)),
      name: "Merge conflict marker",
      detail: "Finish the merge: keep the lines you want and delete the markers.",
    };
  });
}

function focusedTests(path: string, lines: CodeLine[], all: string[]): Leftover[] {
  const patterns = focusPatterns.filter(({ applies }) => applies(path)).map(({ pattern }) => pattern);
  return lines.flatMap(({ line, text, code }) => {
    const focus = patterns.map((pattern) => pattern.exec(code)?.indices?.[1]).find(Boolean);
    if (!focus) return [];
    const [start, end] = focus;
    return {
      line,
      text,
      // The test's name may be on the next line.
      context: /["'`]./.test(text) ? "" : all[line],
      blocking: true,
      name: "Focused test",
      title: "A focused test turns the other tests off",
      detail: "While it is focused the other tests are skipped, and CI passes without them.",
      suggestion: (text.slice(0, start) + text.slice(end)).trimEnd(),
    };
  });
}

/** The lines from the start of the declaration down to `line`. */
function declarationAt(line: number, all: string[]): string {
  const startsDeclaration = /^\s*(\S+ ){0,3}(theorem|lemma|def|instance|example|abbrev)\b/;
  let start = line - 1;
  while (start > 0 && line - start < 200 && !startsDeclaration.test(all[start] ?? "")) start--;
  return all.slice(start, line - 1).join("\n");
}

function unfinishedProofs(path: string, lines: CodeLine[], all: string[]): Leftover[] {
  if (!isLean(path)) return [];
  return lines
    .filter(({ code }) => sorry.test(code))
    .map(({ line, text }) => ({
      line,
      text,
      context: declarationAt(line, all),
      blocking: true,
      rule: "sorry",
      name: "Proof left as `sorry`",
      detail: "Lean accepts `sorry` with only a warning, so the build passes although nothing is proved.",
    }));
}

/** The warning is all that shows a `sorry` which a tactic left. */
function silencedProofs(path: string, lines: CodeLine[], all: string[]): Leftover[] {
  if (!/\.lean$|(^|\/)lakefile\.toml$/.test(path)) return [];
  // The option's name may be quoted in TOML, and its value may be on the next line.
  const textOf = (line?: CodeLine) => (isLean(path) ? line?.code : line?.text.replace(/#.*/, "")) ?? "";
  return lines
    .filter(
      (line, index) =>
        textOf(line).includes("warn.sorry") && sorryWarningOff.test(`${textOf(line)} ${textOf(lines[index + 1])}`),
    )
    .map(({ line, text }) => ({
      line,
      text,
      context: all[line],
      blocking: true,
      name: "Lean's warning of a `sorry` is turned off",
      detail: "Without it, a proof that `admit` or `apply?` left open passes unseen. Remove the option.",
    }));
}

function bidiControls(path: string, lines: CodeLine[]): Leftover[] {
  if (!isCode(path)) return [];
  return lines
    .filter(({ text }) => text.search(bidi) >= 0)
    .map(({ line, text }) => ({
      line,
      text,
      // Right-to-left text has an honest use for them.
      blocking: !rightToLeft.test(text),
      name: "Bidirectional control character",
      title: "An invisible character changes the direction of the text",
      detail: "It can make code read differently from how it runs. Delete it, or write it as an escape sequence.",
    }));
}

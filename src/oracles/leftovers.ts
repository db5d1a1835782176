import { addedLines, type ChangedFile, type Line } from "../core/change.js";
import type { Finding } from "../core/finding.js";
import { isTest, kindOf } from "../triage/paths.js";
import { toFindings, type Draft } from "./findings.js";
import { isCode, isScript, withoutProse } from "./languages.js";

/** An added line. In `code`, comments and the insides of strings are blanked. */
type CodeLine = Line & { code: string };
type Leftover = Pick<Draft, "line" | "blocking" | "title" | "detail" | "suggestion"> & { text: string };

const marker = /^([<>])\1{6} \S/;
const bidi = /[\u202a-\u202e\u2066-\u2069]/g;
const rightToLeft = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;
const sorry = /(?<![\w.`'])sorry(?![\w'!?])/;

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

/** Whether the file's whole text is worth fetching, to tell code from comments and strings. */
export function mayHoldLeftover(file: ChangedFile): boolean {
  const lines = addedLines(file).map((line) => ({ ...line, code: line.text }));
  return leftoversIn(file.path, lines).length > 0;
}

export function leftoverFindings(file: ChangedFile, head?: string): Finding[] {
  const code = head === undefined ? [] : withoutProse(file.path, head).split("\n");
  const lines = addedLines(file).map((line) => ({ ...line, code: code[line.line - 1] ?? line.text }));
  const drafts = leftoversIn(file.path, lines).map(({ text, ...leftover }) => ({
    ...leftover,
    subject: `${leftover.title} ${text}`,
    path: file.path,
    quote: text.trim().replace(bidi, (control) => `<U+${control.charCodeAt(0).toString(16).toUpperCase()}>`),
  }));
  return toFindings("leftovers", drafts);
}

function leftoversIn(path: string, lines: CodeLine[]): Leftover[] {
  return [conflictMarkers, focusedTests, unfinishedProofs, bidiControls].flatMap((find) => find(path, lines));
}

/** A row of equals signs alone proves nothing: it also underlines headings. */
function conflictMarkers(path: string, lines: CodeLine[]): Leftover[] {
  const markers = lines.filter(({ text }) => marker.test(text));
  const closesTheLast = (index: number) => markers[index]?.text[0] === ">" && markers[index - 1]?.text[0] === "<";
  // Git leaves markers in strings and code fences too, but tests and docs put them there on purpose.
  const mayQuote = markers.length > 0 && (isTest(path) || kindOf(path) === "docs");
  const isSample = /(^|\/)_*(fixtures?|testdata)_*\/|\.(diff|patch|snap)$/.test(path);
  return markers
    .filter((_, index) => !closesTheLast(index))
    .map(({ line, text, code }) => ({
      line,
      text,
      blocking: !isSample && (marker.test(code) || !mayQuote),
      title: "Merge conflict marker",
      detail: "Finish the merge: keep the lines you want and delete the markers.",
    }));
}

function focusedTests(path: string, lines: CodeLine[]): Leftover[] {
  const patterns = focusPatterns.filter(({ applies }) => applies(path)).map(({ pattern }) => pattern);
  return lines.flatMap(({ line, text, code }) => {
    const focus = patterns.map((pattern) => pattern.exec(code)?.indices?.[1]).find(Boolean);
    if (!focus) return [];
    const [start, end] = focus;
    return {
      line,
      text,
      blocking: true,
      title: "Focused test",
      detail: "While it is focused the other tests are skipped, and CI passes without them.",
      suggestion: (text.slice(0, start) + text.slice(end)).trimEnd(),
    };
  });
}

function unfinishedProofs(path: string, lines: CodeLine[]): Leftover[] {
  if (!path.endsWith(".lean")) return [];
  return lines
    .filter(({ code }) => sorry.test(code))
    .map(({ line, text }) => ({
      line,
      text,
      blocking: true,
      title: "Proof left as `sorry`",
      detail: "Lean accepts `sorry` with only a warning, so the build passes although nothing is proved.",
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
      title: "Bidirectional control character",
      detail: "It can make code read differently from how it runs. Delete it, or write it as an escape sequence.",
    }));
}

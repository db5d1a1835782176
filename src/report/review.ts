import type { Finding } from "../core/finding.js";
import { code, fence, inline, prose } from "../text/escape.js";
import { clip, plural } from "../text/words.js";
import { backingOf, weightOf } from "./finding.js";
import { findingLine, headline, numbered, paragraphs } from "./markdown.js";

const mostListed = 20;

export function renderReview(findings: Finding[], moreBlocking = 0): string {
  const blocking = findings.filter((finding) => finding.blocking).length + moreBlocking;
  const unlisted = Math.max(0, findings.length - mostListed) + moreBlocking;
  return paragraphs(
    `**Converge** has ${plural(findings.length + moreBlocking, "new finding")}, ${blocking > 0 ? `${blocking} blocking` : "none blocking"}.`,
    numbered(findings.slice(0, mostListed).map((finding) => findingLine(finding))),
    unlisted > 0 && `And ${unlisted} more.`,
  );
}

export function renderInlineFinding(finding: Finding): string {
  const { id, detail, suggestion } = finding;
  const commands = ["fix", "explain"].map((verb) => code(`/converge ${verb} ${id}`));
  return paragraphs(
    headline(finding),
    prose(clip(detail, 2000)),
    suggestion !== undefined && suggestion.length < 10_000 && fence(suggestion, "suggestion"),
    `<sub>${weightOf(finding)} · ${inline(backingOf(finding))}</sub>\n<sub>${[...commands, code(`/converge dismiss ${id} <reason>`)].join(" · ")}</sub>`,
  );
}

import type { Finding } from "../core/finding.js";
import { pathAndLine, weightOf } from "./finding.js";
import { code, inline, urlPath } from "../text/escape.js";

const dots = { blocking: "🔴", high: "🟠", medium: "🟡", low: "⚪" } as Record<string, string>;

export const paragraphs = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n\n");

export const folded = (title: string, body: string): string =>
  body && `<details><summary>${title}</summary>\n\n${body}\n\n</details>`;

export const bullets = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");

export const numbered = (items: string[]): string =>
  items.map((item, index) => `${index + 1}. ${item.replace(/\n(?=.)/g, "\n    ")}`).join("\n");

export const headline = (finding: Finding): string => `${dots[weightOf(finding)]} **${inline(finding.title)}**`;

/** Where a finding is, linked when `treeUrl` is the head's tree on GitHub. */
export function placeLink(finding: Finding, treeUrl?: string): string {
  if (!finding.path) return "";
  if (!treeUrl || finding.line === 0) return code(pathAndLine(finding));
  const path = urlPath(finding.path).replaceAll("(", "%28").replaceAll(")", "%29");
  return `[${code(pathAndLine(finding))}](${treeUrl}/${path}#L${finding.line})`;
}

export const findingLine = (finding: Finding, treeUrl?: string): string =>
  [headline(finding), placeLink(finding, treeUrl), weightOf(finding), code(finding.id)].filter(Boolean).join(" · ");

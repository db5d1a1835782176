import { posix } from "node:path";
import { isGuideline, type Policy } from "../core/policy.js";
import { visibleMarkdown, withoutCode } from "../text/markdown.js";

/** How many links or imports are followed in a row. */
export const mostHops = 4;
const mostImports = 100;

function resolve(from: string, target: string): string[] {
  const path = posix.join(posix.dirname(from), target);
  return /^[/~]/.test(target) || path.startsWith("../") ? [] : [path];
}

/** Git stores a symbolic link as a file that holds its target, and so does a checkout on Windows. */
export const isLink = (text: string): boolean => /^(\S{1,300}\.(mdc?|txt)|\S{0,300}\.\w+rules)$/i.test(text.trim());

export const linkTarget = (path: string, text: string): string | undefined =>
  isLink(text) ? resolve(path, text.trim().replace(/^@/, ""))[0] : undefined;

/** The Markdown files that a text includes with `@path`. A README is often among them, and holds no rules. */
export function importsOf(path: string, text: string): string[] {
  const mentions = withoutCode(visibleMarkdown(text)).match(/(?<=(?:^|[\s(*])@)[\w./-]+\.mdc?\b/gi) ?? [];
  return mentions.filter((target) => !/(^|\/)README\.md$/i.test(target)).flatMap((target) => resolve(path, target));
}

export const targetsOf = (path: string, text: string): string[] =>
  [linkTarget(path, text) ?? importsOf(path, text)].flat();

/** Adds the files that the guidelines link to or import. `read` leaves out what does not exist. */
export async function withImports(texts: Policy, read: (paths: string[]) => Promise<Policy>): Promise<Policy> {
  const all = new Map(texts);
  let latest = [...texts].filter(([path]) => isGuideline(path));
  for (let hop = 0; hop < mostHops; hop++) {
    const targets = latest.flatMap(([path, text]) => targetsOf(path, text));
    const wanted = [...new Set(targets)].filter((path) => !all.has(path)).slice(0, mostImports);
    latest = wanted.length > 0 ? [...(await read(wanted))] : [];
    for (const [path, text] of latest) all.set(path, text);
  }
  return all;
}

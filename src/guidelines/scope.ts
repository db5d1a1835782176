import { globsIn } from "../config/globs.js";
import type { GuidelineFormat } from "../core/policy.js";
import { matcher } from "../triage/paths.js";

/** Which files a guideline applies to. */
export interface Scope {
  /** In words, such as "all files" or "src/api/". */
  label: string;
  matches: (path: string) => boolean;
  /** The higher, the nearer to the files. */
  depth: number;
  forReviewers: boolean;
}

const frontMatter = /^\s*---[ \t]*\n((?:[^]*?\n)??)---[ \t]*(?:\n|$)/;

/** A text can also start with a horizontal rule. */
export function splitFrontMatter(text: string): { head: string; body: string } {
  const [all = "", head = ""] = frontMatter.exec(text) ?? [];
  return /^\s*(#.*\n\s*)*([\w-]+ *:|$)/.test(head) ? { head, body: text.slice(all.length) } : { head: "", body: text };
}

/** A key's value as a list. Cursor itself writes `globs: *.ts,*.tsx`, which no YAML parser accepts. */
function valuesOf(head: string, key: string): string[] {
  const value = new RegExp(`^ *${key} *:(.*(?:\\n(?! *[\\w-]+ *:).*)*)`, "im").exec(head)?.[1] ?? "";
  return value
    .replace(/(^|\s)#.*/g, "")
    .trim()
    .replace(/^\[([^]*)\]$|^[|>][+-]?(?=\n)|^(?:null|~)$/, "$1")
    .split(/\n|,(?![^{}]*\})/)
    .flatMap((item) => globsIn(item.trim().replace(/^- +/, "")));
}

/** The scope, or why the file applies to no review. */
export function scopeOf({ format, folder }: { format: GuidelineFormat; folder: string }, head: string): Scope | string {
  if (head.length > 4000) return "its front matter is longer than 4,000 characters";
  const excluded = valuesOf(head, "excludeAgent").map((agent) => agent.toLowerCase());
  if (excluded.includes("code-review")) return "its excludeAgent names code-review";
  const whole: Scope = {
    label: folder || "all files",
    matches: (path) => path.startsWith(folder),
    depth: folder.split("/").length,
    forReviewers: format === "review" || excluded.some((agent) => /^(coding|cloud)-agent$/.test(agent)),
  };
  if (format === "agent" || format === "review") return whole;
  if (format === "cursor" && /^true$/i.test(valuesOf(head, "alwaysApply").join())) return whole;

  const globs = valuesOf(head, format === "cursor" ? "globs" : "applyTo");
  if (globs.length === 0)
    return format === "cursor" ? "it has no globs, and no alwaysApply: true" : "it has no applyTo";
  if (globs.every((glob) => /^\*\*(\/\*)?$/.test(glob))) return whole;
  if (globs.some((glob) => glob.length > 300)) return "one of its globs is longer than 300 characters";
  const matches = matcher(globs);
  return {
    ...whole,
    label: globs.join(", ") + (folder && ` in ${folder}`),
    // In a nested .cursor folder, people write globs from that folder or from the root.
    matches: (path) => whole.matches(path) && (matches(path.slice(folder.length)) || matches(path)),
    depth: whole.depth + 1,
  };
}

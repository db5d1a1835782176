import { headingLevel, visibleMarkdown } from "./markdown.js";
import { anyOf, clip } from "./words.js";

const mostChars = 4000;

const boilerplate = anyOf(
  [
    /^\s*([-*+]|\d+[.)])\s+\[ ?\]/,
    /^([a-z-]+-by|change-id|reviewed-on|cc):\s/,
    /^\W{0,4}generated (with|by) \[/,
    /^\s*(!\[[^\]]*\]\(\S*\)|<img\s[^>]*>|<\/?details>|[-*_]{3,}|_No response_|)$/,
  ],
  "i",
);

/** What the author says that a change is for, without what a template or a tool put there. */
export async function statedIntent(
  { title, body }: { title: string; body: string },
  scrub: (text: string) => Promise<string> | string,
): Promise<string> {
  const lines = visibleMarkdown(body)
    .split("\n")
    .map((line) => line.trimEnd())
    .filter((line) => !boilerplate.test(line));
  const isEmptySection = (line: string, next = "# ") =>
    headingLevel(line) > 1 && headingLevel(next) > 0 && headingLevel(next) <= headingLevel(line);
  const text = [title, ...lines.filter((line, index) => !isEmptySection(line, lines[index + 1]))].join("\n").trim();
  // Every prompt is scrubbed as it is sent, but that would not know a secret that was cut in two.
  return text.length > mostChars ? clip(await scrub(text), mostChars) : text;
}

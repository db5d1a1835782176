const code = /```[^]*?```|`[^`\n]+`/g;
const codeOrComment = new RegExp(`(${code.source})|<!--[^]*?(?:-->|$)`, "g");

/** Markdown as its readers see it: an HTML comment is a template's boilerplate, or text that is hidden from them. */
export const visibleMarkdown = (text: string): string =>
  text
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n")
    .replace(codeOrComment, "$1");

export const withoutCode = (text: string): string => text.replace(code, "");

/** 1 for `# Title`, and 0 for a line that is no heading. */
export const headingLevel = (line: string): number => /^ {0,3}(#{1,6})\s/.exec(line)?.[1]?.length ?? 0;

export const paragraphs = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n\n");

export const folded = (title: string, body: string): string =>
  body && `<details><summary>${title}</summary>\n\n${body}\n\n</details>`;

const indented = (item: string) => item.replace(/\n(?=.)/g, "\n    ");

export const bullets = (items: string[]): string => items.map((item) => `- ${indented(item)}`).join("\n");

export const numbered = (items: string[]): string =>
  items.map((item, index) => `${index + 1}. ${indented(item)}`).join("\n");

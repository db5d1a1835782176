export interface Text {
  text: string;
  encoding?: "utf-16";
}

/** How much of a file git looks at to call it binary. */
export const sniffBytes = 8000;

/** A file's content as text, or undefined for a binary file. UTF-16 is known by its byte order mark. */
export function decode(content: Buffer): Text | undefined {
  const label = { fffe: "utf-16le", feff: "utf-16be" }[content.toString("hex", 0, 2)];
  if (!label) return content.subarray(0, sniffBytes).includes(0) ? undefined : { text: content.toString() };
  const text = new TextDecoder(label).decode(content);
  if (text.slice(0, sniffBytes / 2).includes("\0")) return undefined;
  // A shell's `>>` appends single bytes. Read in pairs, a secret among them would pass as Chinese.
  const bytes = content.toString("latin1", 2);
  return { text: /[!-~]{20}/.test(bytes) ? bytes.replaceAll("\0", "") : text, encoding: "utf-16" };
}

/** What `Reader.read` answers, given the files that were found. */
export function textsOf(found: [path: string, Text | undefined][], { utf8 = false } = {}): Map<string, string> {
  return new Map(found.flatMap(([path, file]) => (file && !(utf8 && file.encoding) ? [[path, file.text]] : [])));
}

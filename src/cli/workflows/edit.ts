import { isDeepStrictEqual } from "node:util";
import { Document, isMap, isNode, isScalar, parseDocument, visit } from "yaml";
import { ConvergeError } from "../../core/errors.js";

type Path = (string | number)[];

/** Offsets of a key with its value. `lead` is where the comment lines above it start, and `column` is the key's. */
interface EntrySpan {
  lead: number;
  start: number;
  end: number;
  column: number;
}

/**
 * Edits a YAML file entry by entry, and leaves every other byte as it is. Writing a parsed document out again would
 * refold the user's text and move their comments.
 */
export class YamlText {
  #text: string;
  readonly #original: string;

  constructor(
    readonly name: string,
    text: string,
  ) {
    this.#original = text;
    this.#text = normalized(text);
  }

  toString(): string {
    if (this.#text === normalized(this.#original)) return this.#original;
    return this.#original.includes("\r\n") ? this.#text.replaceAll("\n", "\r\n") : this.#text;
  }

  get(path: Path): unknown {
    const child = (value: unknown, key: string | number) => (value as Record<string, unknown> | undefined)?.[key];
    return path.reduce(child, parseDocument(this.#text).toJS());
  }

  /** A new key goes before the key `before`, or else last. */
  set(path: Path, value: unknown, before?: string): void {
    if (isDeepStrictEqual(this.get(path), value)) return;
    const document = new Document({ [String(path.at(-1))]: value });
    visit(document, { Seq: (_, list) => void (list.flow = list.items.every(isScalar)) });
    const source = document.toString({ lineWidth: 0, flowCollectionPadding: false, blockQuote: "literal" });
    this.#put(path, value, { comments: "", source }, before);
  }

  /** Takes an entry as `other` has written it. A new key brings its comments. */
  copy(other: YamlText, from: Path, to = from, before?: string): void {
    const entry = other.#entry(from);
    if (!entry) return this.set(to, other.get(from), before);
    const dedent = (text: string) => text.replace(new RegExp(`^ {${entry.column}}`, "gm"), "");
    const comments = dedent(other.#text.slice(entry.lead, entry.start - entry.column));
    this.#put(to, other.get(from), { comments, source: dedent(other.#text.slice(entry.start, entry.end)) }, before);
  }

  /** Of the comments above the entry, only `comment` goes with it. */
  remove(path: Path, comment: string): void {
    const entry = this.#entry(path);
    if (!entry) throw this.#cannotEdit(path);
    const comments = this.#text.slice(entry.lead, entry.start - entry.column).split(/(?<=\n)/);
    this.#splice(entry.lead, entry.end, comments.filter((line) => line.trim() !== comment).join(""));
    this.#expect(path, undefined);
  }

  replaceValues(key: string, old: string, value: string): void {
    const ranges: number[][] = [];
    visit(parseDocument(this.#text), {
      Pair(_, pair) {
        const isMatch = isScalar(pair.key) && pair.key.value === key;
        if (isMatch && isScalar(pair.value) && pair.value.value === old) ranges.unshift(pair.value.range ?? []);
      },
    });
    for (const [start = 0, end = 0] of ranges) {
      const replaced = this.#text.slice(start, end).replace(old, () => value);
      this.#splice(start, end, replaced);
    }
  }

  #put(path: Path, value: unknown, { comments, source }: { comments: string; source: string }, before?: string): void {
    const parent = path.slice(0, -1);
    const keys = Object.keys(this.get(parent) ?? {});
    const [old, next, last] = [path.at(-1), before, keys.at(-1)].map((key) =>
      key === undefined ? undefined : this.#entry([...parent, key]),
    );
    const indent = (text: string, { column }: EntrySpan) => text.replace(/^(?=.)/gm, " ".repeat(column));
    if (old) {
      // A comment at the end of the line outlives a value that is replaced on that line.
      const comment = /^[^\n#]*?( +#.*)\n$/.exec(this.#text.slice(old.start, old.end))?.[1] ?? "";
      const commented = indent(source, old).replace("\n", () => `${comment}\n`);
      this.#splice(old.start, old.end, commented.trimStart());
    } else if (next) {
      const gap = parent.at(-1) === "jobs" ? "\n" : "";
      this.#splice(next.lead, next.lead, indent(comments + source, next) + gap);
    } else if (last) {
      this.#splice(last.end, last.end, indent(comments + source, last));
    } else if (typeof parent.at(-1) === "string") {
      // The parent is missing, an alias or written in braces, so it is written anew.
      this.set(parent, { ...(this.get(parent) as object | undefined), [String(path.at(-1))]: value });
    }
    this.#expect(path, value);
  }

  #entry(path: Path): EntrySpan | undefined {
    const document = parseDocument(this.#text);
    const map = path.length > 1 ? document.getIn(path.slice(0, -1)) : document.contents;
    if (!isMap(map) || map.flow) return undefined;
    const key = map.items.find((pair) => isScalar(pair.key) && pair.key.value === path.at(-1))?.key;
    const start = isNode(key) ? key.range?.[0] : undefined;
    if (start === undefined) return undefined;

    const lineStart = this.#text.lastIndexOf("\n", start) + 1;
    const column = start - lineStart;
    const comments = new RegExp(`(?<=^|\\n)( {${column}}#.*\\n)*$`).exec(this.#text.slice(0, lineStart))?.[0] ?? "";
    // A value's lines are indented further than its key, but for a list's dashes and a closing bracket.
    const lines = new RegExp(`^.*\\n(( *(#.*)?\\n)* {${column}}( +[^\\s#]|- |[\\]}]).*\\n)*`).exec(
      this.#text.slice(start),
    );
    return { lead: lineStart - comments.length, start, end: start + (lines?.[0].length ?? 0), column };
  }

  #splice(start: number, end: number, text: string): void {
    this.#text = this.#text.slice(0, start) + text + this.#text.slice(end);
  }

  #expect(path: Path, value: unknown): void {
    try {
      if (parseDocument(this.#text).errors.length === 0 && isDeepStrictEqual(this.get(path), value)) return;
    } catch {
      // An alias has lost its anchor.
    }
    throw this.#cannotEdit(path);
  }

  #cannotEdit(path: Path): ConvergeError {
    return new ConvergeError(
      `${this.name}: \`${path.join(".")}\` could not be edited. Write it and what holds it without braces, anchors or aliases.`,
    );
  }
}

const normalized = (text: string) => text.replaceAll("\r\n", "\n").replace(/(?<!\n)$/, "\n");

import type { Range } from "./source.js";

/** What a model asks to see. `text` is tried as a path first, then as `name`, and last as text to search for. */
export interface Request {
  text: string;
  path?: string;
  range?: Range;
  /** A single line was named. */
  line?: number;
  name?: string;
  owner?: string;
  wantsUses: boolean;
}

const uses =
  /^(?:(?:all|find|other) )?(?:callers?|calls?|call ?sites?|references?|refs|uses|usages?|users|overrides|implementations)(?::| of| to| for)? +/i;
const usesAfter = / (?:callers|call ?sites|references|usages|uses)$/i;
const definition =
  /^(?:the )?(?:(?:definition|body|source|implementation) of |symbol: ?)?(?:(?:def|fn|func|function|method|class|struct|enum|type|interface|macro|const) +)?/i;
const lines = /^(.+?)(?::|#|,? lines? | (?=L?\d+ ?[-–])) ?L?(\d+)(?: ?(?:-|–|\.\.|to) ?L?(\d+|end|$)|:\d+)?$/i;
const symbol = /^(?:[\w$]+(?:\.|::|->))*?(?:([\w$]+)(?:\.#?|::|->|#))?#?([A-Za-z_$][\w$]*)[?!]?$/;

export function parseRequest(typed: string): Request {
  const plain = typed
    .replace(/^(["'])(.*)\1$|`/g, "$2")
    .trim()
    .replace(/ +\(.*\)$/, "");
  const text = plain.replace(uses, "").replace(usesAfter, "");
  const request = { text: text.replace(/^\.?\//, ""), wantsUses: text !== plain };

  const [, file, first, last] = lines.exec(request.text) ?? [];
  if (file && last === undefined) return { ...request, path: file, line: Math.max(1, Number(first)) };
  if (file) {
    const [start = 1, end = Infinity] = [Number(first), Number(last) || Infinity].sort((a, b) => a - b);
    return { ...request, path: file, range: { start: Math.max(1, start), end } };
  }
  const after = /^(.+?) (?:in|from) (\S+[./]\S+)$/.exec(request.text);
  const before = /^(\S+?\.\w+|\S*\/[^\s:#]+)(?:::|: ?|#| )(.+)$/.exec(request.text);
  const [path, rest = request.text] = after ? [after[2], after[1]] : [before?.[1], before?.[2]];
  const [, owner, name] = symbol.exec(rest.replace(definition, "").replace(/\(.*\)?$/, "")) ?? [];
  return { ...request, path: path?.replace(/^\.\//, ""), owner, name };
}

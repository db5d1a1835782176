/** One pattern from several that each fit on a line. */
export const anyOf = (patterns: RegExp[], flags = ""): RegExp =>
  new RegExp(patterns.map((pattern) => pattern.source).join("|"), flags);

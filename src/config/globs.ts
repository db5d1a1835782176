/** Splits at commas and semicolons outside braces, and drops the spaces around those inside. */
function split(text: string): string[] {
  const tidy = text.replace(/\{[^{}]*\}/g, (group) => group.replace(/\s*,\s*/g, ","));
  const parts = tidy.split(/\s*[,;]\s*(?![^{}]*\})/).filter(Boolean);
  // A bare comma can also be part of a file's name.
  return /[,;]\s/.test(tidy) || parts.every((part) => /[*/]/.test(part)) ? parts : [tidy];
}

/** Word processors and chat clients put these around a value. */
const quotes = /^[\s“”„‘’«»`"']+|[\s“”„‘’«»`"']+$/g;

export const unquote = (text: string): string => text.replace(quotes, "");

export const isQuoted = (text: string): boolean => text.match(quotes)?.length === 2;

/** The globs that someone meant by one entry, such as `src\**`, `“src/**”` or `src/**, lib/**`. */
export const globsIn = (typed: string): string[] =>
  split(typed.replace(/\\(?![[\](){}!+@?])/g, "/"))
    .flatMap((part) => part.split(/(?<=\*|\/|\*\.\w+)\s+(?=\S*[*/])/))
    .map(unquote)
    .filter(Boolean);

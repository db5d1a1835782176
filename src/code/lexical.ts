import { anyName } from "../text/words.js";
import { languageOf } from "./languages.js";

// What one line tells without a parser: removed lines have no syntax tree, and most search hits are not worth one.

/** A longer line is minified code or data. */
export const longestLine = 400;

const strings = /"(?:[^"\\]|\\.)*"|(?<![&<\w])'(?:[^'\\]|\\.)*'/g;

/** The line without its comment and the content of its strings. */
export function codeOf(path: string, line: string): string {
  if (line.length > longestLine) return "";
  const code = line.replace(strings, '""');
  return code
    .replace(languageOf(path)?.lineComment === "#" ? /(^|\s)#.*/ : /\/\/.*|\/\*.*?(\*\/|$)|^\s*\*(\s.*|\/|$)/g, "")
    .trimEnd();
}

export const isImport = (code: string): boolean =>
  /^\s*(import\s|from\s+\S+\s+import\b|(pub(\(\w+\))?\s+)?use\s|using\s[^(]*$|#\s*include\b|require(_relative)?\s|export\s.*\sfrom\s|\}\s*from\s)/.test(
    code,
  );

/** A name by itself, as in a list of imports that takes several lines. */
export const isListItem = (code: string): boolean => /^\s*(type )?[\w$]+( as \w+)?,?$/.test(code);

/** `parse_url` or `parseUrl`, unlike `parse`, is seldom the name of two unrelated things. */
export const isDistinctive = (name: string): boolean => /[a-zA-Z\d]_+[a-zA-Z]|[a-z\d][A-Z]/.test(name);

const keywords = new Set(
  `abstract and any as assert async auto await bool boolean break case catch char class const constructor continue def
   default defer define del delete do double elif else elsif end endif enum except export extends extern false False
   final finally float fn for foreach from func function if ifdef impl implements import in instanceof int interface is
   keyof lambda let long loop match mut never new nil None not null NULL number or override pass private protected pub
   public raise range readonly return self Self sizeof static str string struct super switch then this throw trait true
   True try type typedef typeof undefined unknown unless unsafe unsigned use var void when where while with yield
   Some Ok Err Option Result Vec Box String Array Object Promise Record Error isinstance len`.split(/\s+/),
);

export interface Mention {
  name: string;
  isCall: boolean;
  isAssigned: boolean;
  /** What stands before the dot, arrow or `::`. It is empty after an expression, and absent for a bare name. */
  receiver?: string;
}

export function mentionsIn(code: string): Mention[] {
  return [...code.matchAll(/(?<!\w)[A-Za-z_]\w+/g)].flatMap(({ 0: name, index }) => {
    if (keywords.has(name)) return [];
    const after = code.slice(index + name.length);
    const receiver = /(\w*)[?!]?(?:(?<!\.)\.|->|::)#?$/.exec(code.slice(Math.max(0, index - 40), index))?.[1];
    return {
      name,
      receiver,
      isCall: /^(!|(::)?<[^()]*>|\?\.)?\(/.test(after),
      isAssigned: /^\s*[-+|&]?=[^=>]/.test(after),
    };
  });
}

const declared =
  /\b(?:def|fn|func|function\*?|class|type|interface|trait|record|module|define|macro_rules!)\s+(?:\([^()]*\)\s*|self\.)?(\w+)/;
/** C also writes `struct name` wherever it uses the type. */
const structure = /\b(?:struct|enum|union)\s+(\w+)\s*(?:[{<(:]|$)/;
const variable =
  /^(?:(?:export|declare|pub(?:\(\w+\))?)\s+)*(?:const|let|var|static)\s+(?:mut\s+)?(\w+)\s*[:=]|^(\w+)\s*(?::.*)?=[^=]/;
/** Types or modifiers, a name, and parameters that no semicolon follows. */
const signature = /^\s*((?:[\w<>[\],?:]+[\s*&]+){0,8}(?:\w+::)?)#?(\w+)\s*(?:<[^()]*>)?\([^;]*$/;
const statement =
  /\b(return|await|new|else|throw|yield|raise|assert|if|elif|while|not|and|or|in|case|with|match|go|defer)\b|[,:]\s*$/;

/** The name that this line clearly declares, unless it is a local variable's. */
export function declaredIn(code: string): string | undefined {
  const [, before = "", name] = signature.exec(code) ?? [];
  const isSignature = (before.trim() || code.endsWith("{")) && !statement.test(before) && !code.includes("=>");
  const [, first, second] = variable.exec(code) ?? [];
  const found =
    first ??
    second ??
    (isSignature && name && !keywords.has(name) ? name : (structure.exec(code) ?? declared.exec(code))?.[1]);
  return found && !keywords.has(found) ? found : undefined;
}

/** 2 where the line declares this name, 1 where it may, as a field or a variant does, and else 0. */
export function declares(code: string, name: string): number {
  if (isImport(code)) return 0;
  if (declaredIn(code) === name) return 2;
  const [before = "", after] = code.split(new RegExp(`(?<!\\w)${anyName([name])}(?!\\w)`));
  const mayDeclare = after !== undefined && /^([\w\s*&<>#}]|\(crate\)|\(\*)*$/.test(before) && !statement.test(before);
  return Number(mayDeclare && /^\??\s*([:=;,[)]|[(<][^;]*$|$|\s\S)/.test(after));
}

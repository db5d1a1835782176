import { parseArgs } from "node:util";
import { z } from "zod";
import { levels, styles } from "./lesson.js";
import { isBot, type Post } from "./snapshot.js";

const word = <const T extends readonly string[]>(flag: string, words: T) =>
  z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(words, `\`--${flag}\` must be one of: ${words.join(", ")}.`));

const roundsProblem = "`--debate-max-rounds` must be a whole number from 1 to 10.";

/** The same options serve the comment and the command line. */
export const FixOptions = z.object({
  debate: word("debate", ["auto", "ask", "off"]).default("auto"),
  debateMaxRounds: z.coerce
    .number(roundsProblem)
    .int(roundsProblem)
    .min(1, roundsProblem)
    .max(10, roundsProblem)
    .optional(),
});
export type FixOptions = z.infer<typeof FixOptions>;

export const ExplainOptions = z.object({
  style: word("style", styles).optional(),
  level: word("level", levels).optional(),
});
export type ExplainOptions = z.infer<typeof ExplainOptions>;

export type Command =
  | { verb: "run" }
  | { verb: "status" | "review" | "release" | "help" }
  | { verb: "hold" | "approve"; reason: string }
  | { verb: "dismiss"; id: string; reason: string }
  | ({ verb: "fix"; id?: string; commit: boolean } & FixOptions)
  | { verb: "select"; pulls: number[] }
  | ({ verb: "explain"; id?: string; attempt: string } & ExplainOptions)
  | { verb: "invalid"; problem: string };

const commandsPerComment = 10;

/** A bot cannot command. Whoever edits a comment need not be its author, so an edited one can only hold. */
export function commandsIn(post: Post): Command[] {
  if (isBot(post.author) || post.body.startsWith("<!-- converge:")) return [];
  const refusal = invalid("An edited comment can only hold. Give the command in a new comment.");
  return parseCommands(post.body).map((command) => (post.edit && command.verb !== "hold" ? refusal : command));
}

export function parseCommands(body: string): Command[] {
  const lines = body.trimStart().split(/\r\n?|\n/);
  return spokenLines(lines)
    .flatMap((index) => {
      const [, text] = /^\s{0,3}\/converge(?=\s|$)(.*)/is.exec(lines[index] ?? "") ?? [];
      return text === undefined ? [] : [{ text, index }];
    })
    .slice(0, commandsPerComment)
    .map(({ text, index }) => parseCommand(text, lines.slice(index + 1).join("\n")));
}

/** The indexes of the lines outside code fences and HTML comments. A quoted line never starts with a command. */
function spokenLines(lines: string[]): number[] {
  let closes: ((line: string) => boolean) | undefined;
  return lines.flatMap((line, index) => {
    if (closes) {
      if (closes(line)) closes = undefined;
      return [];
    }
    const fence = /^\s*(?:[-*+] +|\d+\. +)?(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (fence) closes = (next) => next.trim().startsWith(fence) && /^(`+|~+)$/.test(next.trim());
    else if (line.lastIndexOf("<!--") > line.lastIndexOf("-->")) closes = (next) => next.includes("-->");
    return [index];
  });
}

/** Ids get copied from the summary with their backticks, or typed with a "#". */
export const normalizeId = (text: string): string => text.replace(/[`#:,\s]/g, "").toLowerCase();

const invalid = (problem: string): Command => ({ verb: "invalid", problem });

function parseCommand(text: string, linesAfter: string): Command {
  const [first = "", ...words] = text.trim().split(/\s+/);
  const verb = first.toLowerCase().replace(/[.:,!]$/, "");
  const reasonFrom = (start: number) => words.slice(start).join(" ").slice(0, 200);
  switch (verb) {
    case "":
      return { verb: "run" };
    case "status":
    case "review":
    case "release":
    case "help":
      return { verb };
    case "hold":
      return { verb, reason: reasonFrom(0) };
    case "approve":
      return words.length > 0
        ? { verb, reason: reasonFrom(0) }
        : invalid("Give a reason: `/converge approve <reason>`.");
    case "dismiss":
      return words[0] && words[1]
        ? { verb, id: normalizeId(words[0]), reason: reasonFrom(1) }
        : invalid("Give an id and a reason: `/converge dismiss <id> <reason>`.");
    case "select":
      return parseSelect(words);
    case "fix":
      return parseFix(words);
    case "explain":
      return parseExplain(words, linesAfter);
    default:
      return invalid(`There is no command "${first.slice(0, 40)}". See \`/converge help\`.`);
  }
}

function parseSelect(words: string[]): Command {
  const names = words.flatMap((each) => each.split(",")).filter(Boolean);
  const pulls = names.map((name) => Number(/^(?:#|.*\/pull\/)?(\d{1,9})$/.exec(name)?.[1]));
  return pulls.length > 0 && pulls.every(Boolean)
    ? { verb: "select", pulls: [...new Set(pulls)] }
    : invalid("Name the pull requests: `/converge select #12 #13`.");
}

/** Phones turn "--" into a dash. */
const asFlag = (each: string) => (/^(--|[–—])\w/.test(each) ? each.replace(/^[–—]/, "--").toLowerCase() : each);

function parseFix(words: string[]): Command {
  const options = {
    commit: { type: "boolean" },
    debate: { type: "string" },
    "debate-max-rounds": { type: "string" },
  } as const;
  const { values, positionals } = parseArgs({ args: words.map(asFlag), options, strict: false });
  const { commit = false, debate, "debate-max-rounds": debateMaxRounds, ...unknown } = values;
  if (Object.keys(unknown).length > 0 || positionals.length > 1 || typeof commit !== "boolean") {
    return invalid("Use `/converge fix [id] [--commit] [--debate=auto|ask|off] [--debate-max-rounds=N]`.");
  }
  const parsed = FixOptions.safeParse({ debate, debateMaxRounds });
  if (!parsed.success) return invalid(problemOf(parsed.error));
  return { verb: "fix", id: positionals[0] && normalizeId(positionals[0]), commit, ...parsed.data };
}

/** The learner's try is free text, so only the two known flags are taken out of it. */
function parseExplain(words: string[], linesAfter: string): Command {
  const flags: Record<string, string> = {};
  const rest = words
    .map(asFlag)
    .join(" ")
    .replace(/--(style|level)[= ]?(\S*)/g, (_match, flag: string, value: string) => {
      flags[flag] = value;
      return "";
    })
    .trim();
  const parsed = ExplainOptions.safeParse(flags);
  if (!parsed.success) return invalid(problemOf(parsed.error));
  const [first = ""] = rest.split(" ", 1);
  const id = /^[0-9a-f]{8}$/.test(normalizeId(first)) ? normalizeId(first) : undefined;
  return {
    verb: "explain",
    id,
    attempt: `${id ? rest.slice(first.length) : rest}\n${linesAfter}`.trim(),
    ...parsed.data,
  };
}

export const problemOf = (error: z.ZodError): string => error.issues.map((issue) => issue.message).join(" ");

import { code } from "../../text/escape.js";
import type { Declared } from "./declared.js";

/** These scripts and all that they run through the package manager. */
function reached(scripts: Record<string, string>, names: string[]): string[] {
  const found = new Set(names.filter((name) => Object.hasOwn(scripts, name)));
  for (const name of found) {
    const calls = scripts[name]?.match(
      /(\b(npm|pnpm|yarn|bun|composer|run-[sp]|npm-run-all|concurrently|node --run)\s|(?<!\S)@)[^&|;]*/g,
    );
    for (const word of calls?.flatMap((call) => call.split(/[\s"']+/)) ?? []) {
      const called = word.replace(/^(@|npm:)/, "");
      const matches = (other: string) =>
        called.includes(":*")
          ? other.startsWith(called.replace(/\*.*/, ""))
          : [called, `pre${called}`, `post${called}`].includes(other);
      for (const other of Object.keys(scripts).filter(matches)) found.add(other);
    }
  }
  return [...found];
}

/** The files that an install runs directly, as the manifest spells them. */
export function filesRunByHooks({ scripts = {}, hooks = [] }: Declared): string[] {
  const program =
    /(?:^|[&|;(]\s*)(?:(?:node|tsx|ts-node|bun|sh|bash|python3?|php|ruby)(?: -\S+)* +|(?=\.\/))([\w./-]+)/g;
  return hooks.flatMap((hook) => [...(scripts[hook] ?? "").matchAll(program)].map(([, file = ""]) => file));
}

const noOp =
  /^(\w+=\S* +)*((\/usr)?\/bin\/)?(true|:|exit( +0)?|(echo|printf|sleep|cd|ls|pwd)( .*)?|(node|sh|bash|python3?) +-[ecp]( +(0|true|(process\.)?exit\(0?\)))?|#.*|\S+ +(--version|--help|--listTests|--collect-only))?$/;

/** A pipeline reports its last command, and these succeed whatever they are given. */
const endsInFilter = /(?<!\|)\|\s*(tee|cat|tail|head|sed|sort|true|:)(\s[^|&]*)?$/;

/** Whether the command can still fail for a failing test. */
function canFail(command: string): boolean {
  const bare = command
    .replace(/[ \t]+/g, " ")
    .replace(/^(sh|bash) -c (["'])(.*)\2$/, "$3")
    .replace(/(?<=\b(echo|printf) +)("[^"]*"|'[^']*')/g, "")
    .replace(/["']/g, "")
    .replace(/(^|\s)#.*/, "")
    .trim();
  const isNoOp = (list: string) =>
    list.split(/&&|\|/).every((part) => noOp.test(part.replace(/^[\s({]+|[\s}]+$|(?<!\(0?)\)\s*$/g, "")));
  const run = bare.replace(/(^|[;&]\s*)exit( +0)?\s*(;|&&).*/, "$1true");
  if (/[^&]&$/.test(run)) return false;
  // The shell reports the last command of a list, and of `a || b` it reports success if either succeeds.
  const last =
    run
      .replace(/[;\s]+$/, "")
      .split(/[;\n]/)
      .at(-1) ?? "";
  if (endsInFilter.test(last) && !/pipefail|&&/.test(command)) return false;
  return !last.split("||").some(isNoOp);
}

const isCheck = (name: string) => /^(tests?|lint|check|type-?check|verify|validate|ci|e2e|coverage)([:-]|$)/.test(name);

/** How the scripts changed in a way that a person must see. */
export function scriptChanges(before: Declared, after: Declared): string[] {
  const [old, now] = [before.scripts ?? {}, after.scripts ?? {}];
  const wasHook = reached(old, before.hooks ?? []);
  const hooks = reached(now, after.hooks ?? []).filter((name) => now[name] !== old[name] || !wasHook.includes(name));
  const checks = reached(old, Object.keys(old).filter(isCheck)).filter((name) => canFail(old[name] ?? ""));
  // A check that only calls a new script is as good as that script.
  const cannotFail = (name: string) =>
    reached(now, [name]).some(
      (each) => !canFail(now[each] ?? "") && (each === name || (old[each] === undefined && now[name] !== old[name])),
    );
  // `npm init` writes a test script that always fails.
  const isGone = (name: string) => name === "test" && now.test === undefined && !/exit 1$/.test(old.test ?? "");
  return [
    ...hooks.map((name) => `the script ${code(name)}, which an install runs`),
    ...checks.filter(cannotFail).map((name) => `the script ${code(name)}, which can no longer fail`),
    ...checks.filter(isGone).map((name) => `the removal of the script ${code(name)}`),
  ];
}

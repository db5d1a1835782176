import type { ChangedFile } from "../core/change.js";
import { isRepositoryPath } from "../core/sandbox.js";
import { lookUp } from "../models/look-up.js";
import { blocksOf, renderDiff } from "../models/prompt.js";
import { statedIntent } from "../text/description.js";
import { fence } from "../text/escape.js";
import { listSome } from "../text/words.js";
import { reviewable } from "../triage/paths.js";
import type { RepairContext } from "./types.js";

export const logCharacters = 6000;
const diffCharacters = 16_000;
const mostPlaces = 4;

export const diffOf = (files: ChangedFile[]): string => renderDiff(files.flatMap(blocksOf));

/** As much of a diff as fits, in the order given, and the names of the files that were cut. */
export function diffWithin(files: ChangedFile[], characters: number): { text: string; cut: string[] } {
  const blocks = files.flatMap(blocksOf);
  let size = 0;
  const shown = blocks.filter((block) => (size += block.text.length) <= characters);
  const cut = [...new Set(blocks.slice(shown.length).map(({ file }) => file.path))];
  const rest = cut.length > 0 ? `\nNot shown, or not whole:\n${fence(listSome(cut, 20))}` : "";
  return { text: renderDiff(shown) + rest, cut };
}

/** The `path:line` places that a log names. A runner's paths start with folders of its own, so each ending is tried. */
async function placesIn(log: string, { reader }: RepairContext): Promise<string[]> {
  const mentions = [...log.matchAll(/(?<![\w@./-])([\w@./-]+\.[a-z]\w*)(?::|\(|", line )(\d+)/gi)]
    .filter(([, path = ""]) => !/node_modules|site-packages/.test(path))
    .slice(0, 20)
    .map(([, path = "", line]) => {
      const endings = path.split("/").map((_, index, parts) => parts.slice(index).join("/"));
      return { endings: endings.filter(isRepositoryPath), line };
    });
  const texts = await reader.read([...new Set(mentions.flatMap(({ endings }) => endings))]);
  const places = new Map<string, string>();
  for (const { endings, line } of mentions) {
    const path = endings.find((ending) => texts.has(ending));
    if (path && !places.has(path)) places.set(path, `${path}:${line}`);
  }
  // A failing test names its own lines, but the fix belongs in the file that it tests.
  const tested = await reader.read([...places.keys()].map((path) => path.replace(/[._](test|spec)(?=\.\w+$)/, "")));
  const subjects = [...tested.keys()].filter((path) => !places.has(path));
  return [...subjects.slice(0, 2), ...places.values()].slice(0, mostPlaces);
}

/** What every model that works on a target is shown first. It stays the same from call to call, to be cached. */
export async function fixContext(context: RepairContext): Promise<string> {
  const { target, proof, intent, change, kept } = context;
  const places = target.path
    ? [target, target.breaks ?? []].flat().map(({ path, line }) => `${path}:${line}`)
    : await placesIn(target.detail, context);
  const isNamed = ({ path }: ChangedFile) => Number(path === target.path || target.detail.includes(path));
  const files = reviewable(change.files, context.config).toSorted((a, b) => isNamed(b) - isNamed(a));
  const problem = [
    target.title,
    target.path && `In ${target.path}, at line ${target.line}: ${target.quote ?? ""}`,
    target.detail,
    target.breaks && `It breaks ${target.breaks.path}, at line ${target.breaks.line}: ${target.breaks.quote}`,
    target.suggestion && `A reviewer would put this in its place:\n${target.suggestion}`,
  ];
  const sections = [
    `The change's stated intent:\n${fence(await statedIntent(intent, context.budget.scrub))}`,
    `The change:\n${diffWithin(files, diffCharacters).text}`,
    kept.size > 0 && `Other fixes have since edited:\n${fence([...kept.keys()].join("\n"))}`,
    `The problem:\n${fence(problem.filter(Boolean).join("\n"))}`,
    proof &&
      `This test fails because of it. It is added to your patch and must then pass, so do not write or edit it:\n${fence(`${proof.path}\n\n${proof.test}`)}\nWhat it prints:\n${fence(proof.output)}`,
    places.length > 0 && `The code as it is now, each line after its number:\n${(await lookUp(context, places)).text}`,
  ];
  return sections.filter(Boolean).join("\n\n");
}

import type { ChangedFile } from "../core/change.js";
import type { Finding } from "../core/finding.js";
import { guidelinePaths } from "../core/policy.js";
import { lookUp } from "../models/look-up.js";
import { blocksOf, renderDiff, type Block } from "../models/prompt.js";
import { fence } from "../text/escape.js";
import { clip, listSome } from "../text/words.js";
import { matcher } from "../triage/paths.js";
import { fileAt, type RoundContext } from "./context.js";

// Which parts of a change a model is shown.

const intentChars = 600;
/** REVIEW.md is written for reviewers. The other guidelines mostly tell an agent how to build and test. */
const reviewGuideChars = 4000;
const guidelineChars = 800;
const evidenceChars = 16_000;

/** What one critic reads in one call. */
export type Part = Block[];

/** About 11,000 tokens: a critic that is given more misses more. */
const partChars = 40_000;

const sizeOf = (blocks: Block[]): number => blocks.reduce((size, block) => size + block.text.length, 0);

export const filesIn = (blocks: Block[]): ChangedFile[] => [...new Set(blocks.map((block) => block.file))];

/** False for a file with no patch, and for one with a line that no part can hold, as a minified bundle has. */
export const isReadable = (file: ChangedFile): boolean =>
  !file.opaque && file.hunks.every((hunk) => hunk.lines.every((line) => line.length < partChars));

/** Packs the files in the order given. Only a file that is larger than a part is spread over several. */
export function splitIntoParts(files: ChangedFile[]): Part[] {
  const parts: Part[] = [];
  for (const blocks of files.map(blocksOf)) {
    const units = sizeOf(blocks) > partChars ? blocks.map((block) => [block]) : [blocks];
    for (const unit of units) {
      const last = parts.at(-1);
      if (last && sizeOf(last) + sizeOf(unit) <= partChars) last.push(...unit);
      else parts.push(unit);
    }
  }
  return parts;
}

/** HTML comments are a template's boilerplate, or text that the people who read the pull request cannot see. */
function cleanText(text: string, length: number): string {
  const visible = text.slice(0, 20_000).replace(/<!--[^]*?(-->|$)/g, "");
  return clip(visible.replace(/\s*\n\s*/g, "\n").trim(), length);
}

function guidance({ policy, config }: RoundContext, files: ChangedFile[]): string {
  const general = guidelinePaths.filter((path) => path !== "REVIEW.md").map((path) => policy.get(path) ?? "");
  const specific = config.instructions
    .filter(({ path }) => files.map((file) => file.path).some(matcher([path])))
    .map(({ path, text }) => `For ${path}: ${text}`);
  const texts = [
    cleanText(policy.get("REVIEW.md") ?? "", reviewGuideChars),
    cleanText([...new Set(general)].join("\n"), guidelineChars),
    ...specific,
  ];
  return texts.filter(Boolean).join("\n");
}

/** The guidelines, the stated intent and these blocks of the diff. What all parts share comes first, to be cached. */
export function describeChange(round: RoundContext, blocks: Block[]): string {
  const shown = filesIn(blocks);
  const rules = guidance(round, shown);
  const others = round.files.filter((file) => !shown.includes(file)).map((file) => file.path);
  const intent = cleanText(`${round.intent.title}\n${round.intent.body}`, intentChars);
  const sections = [
    rules && `The maintainers' guidelines:\n${rules}`,
    intent && `Stated intent:\n${fence(intent)}`,
    others.length > 0 && `Also changed, not shown:\n${fence(listSome(others, 12))}`,
    renderDiff(blocks),
  ];
  return sections.filter(Boolean).join("\n");
}

/** As much of the diff as is worth showing: nearest the finding first, then what the last push changed. */
function blocksAround(round: RoundContext, finding: Finding, own: ChangedFile | undefined): Block[] {
  const distance = (block: Block) => Math.abs(block.line - finding.line);
  const known = new Set(round.previous.read);
  const ownBlocks = own ? blocksOf(own) : [];
  const others = round.files
    .filter((file) => file.path !== finding.path && !file.opaque)
    .toSorted((a, b) => Number(known.has(a.key)) - Number(known.has(b.key)))
    .slice(0, 20)
    .flatMap(blocksOf);

  const chosen = new Set<Block>();
  let size = 0;
  for (const block of [...ownBlocks.toSorted((a, b) => distance(a) - distance(b)), ...others]) {
    size += block.text.length;
    if (size > evidenceChars && chosen.size > 0) break;
    chosen.add(block);
  }
  return [...ownBlocks, ...others].filter((block) => chosen.has(block));
}

/** What a model needs to rule on a finding: the diff, and the code around it that the diff leaves out. */
export async function evidenceFor(round: RoundContext, finding: Finding): Promise<string> {
  const file = fileAt(round, finding.path);
  const brief = describeChange(round, blocksAround(round, finding, file));
  if (file?.status === "added" || file?.status === "removed") return brief;
  const around = await lookUp(round, [`${finding.path}:${finding.line}`]);
  return `${brief}\nThe surrounding code, after the change:\n${around.text}`;
}

import type { ChangedFile } from "../core/change.js";
import type { Finding } from "../core/finding.js";
import { lookUp } from "../models/look-up.js";
import { blocksOf, type Block } from "../models/prompt.js";
import { fileAt, type RoundContext } from "./context.js";
import { describeChange } from "./excerpts.js";

const evidenceChars = 16_000;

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
  const brief = await describeChange(round, blocksAround(round, finding, file));
  if (file?.status === "added" || file?.status === "removed") return brief;
  const around = await lookUp(round, [`${finding.path}:${finding.line}`]);
  return `${brief}\nThe surrounding code, after the change:\n${around.text}`;
}

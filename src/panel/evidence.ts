import type { ChangedFile } from "../core/change.js";
import type { Finding, Place } from "../core/finding.js";
import { lookUp } from "../models/look-up.js";
import { blocksOf, claimOf, type Block } from "../models/prompt.js";
import { fileAt, type RoundContext } from "./context.js";
import { describeChange } from "./excerpts.js";

const diffChars = 10_000;
/** No further look-up is made once this much has been fetched. */
const fetchedChars = 12_000;
const mostLookUps = 6;

/** The first of each list, then the second of each, and so on: one critic's evidence cannot crowd out another's. */
export function joinEvidence(lists: (string[] | undefined)[]): string[] | undefined {
  const inTurn = Array.from({ length: mostLookUps }, (_, index) => lists.flatMap((list) => list?.[index] ?? []));
  const requests = [...new Set(inTurn.flat())].filter((request) => request.length <= 200).slice(0, mostLookUps);
  return requests.length > 0 ? requests : undefined;
}

const requestFor = ({ path, line }: Place): string => `${path}:${line}`;

/** A finding as a model is told of it. */
export const describeFinding = (finding: Finding) => ({
  ...claimOf(finding),
  failingTest: finding.proof?.test,
  alsoReportedAs: finding.duplicates?.map((each) => ({ ...each, unplaced: undefined })),
});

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
    if (size > diffChars && chosen.size > 0) break;
    chosen.add(block);
  }
  return [...ownBlocks, ...others].filter((block) => chosen.has(block));
}

/** What a model needs to rule on a finding: the diff, the code around it, and what its critics cited or fetched. */
export async function evidenceFor(round: RoundContext, finding: Finding): Promise<string> {
  const file = fileAt(round, finding.path);
  const shown = new Set<string>();
  const brief = await describeChange(round, blocksAround(round, finding, file), undefined, shown);
  const places = [finding.breaks ?? [], file?.status === "removed" ? [] : finding].flat().map(requestFor);
  const requests = [...places, ...(finding.evidence ?? []), ...(finding.duplicates ?? []).map(requestFor)];
  let fetched = "";
  for (const request of new Set(requests)) {
    if (fetched.length > fetchedChars) break;
    const before = shown.size;
    const { text, complete } = await lookUp(round, [request], shown);
    if (shown.size > before || !complete) fetched += `\n${text}`;
  }
  return fetched ? `${brief}\nThe code around it and the code that was cited, after the change:${fetched}` : brief;
}

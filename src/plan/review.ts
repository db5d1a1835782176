import { severityRank, type Finding } from "../core/finding.js";
import type { Write } from "../core/plan.js";
import type { Report } from "../core/report.js";
import { isBot, type Thread } from "../core/snapshot.js";
import { isMajor } from "../gate/findings.js";
import type { PullGateInput } from "../gate/input.js";
import { attachment, findingOf, mark, markOf, pack, saidIn, type Said } from "../ledger/marks.js";
import { renderInlineFinding, renderReview } from "../report/finding.js";

/** The one review for this head and command, with only what has not been said. */
export function reviewWrite({ snapshot, ledger, diffSummary, config }: PullGateInput, report: Report): Write[] {
  const reviews = saidIn(snapshot);
  const said = new Set(reviews.flatMap(({ ids }) => ids));
  const saidBlocking = new Set(reviews.flatMap(({ blocking }) => blocking.map(({ id }) => id)));
  const isWorthSaying = ({ blocking, source, severity }: Finding) =>
    blocking || (source === "panel" && severityRank(severity) <= severityRank(config.noise.minSeverity));
  const fresh = report.findings.filter((finding) => finding.path && isWorthSaying(finding) && !said.has(finding.id));
  const inline = fresh
    .filter(
      (finding) =>
        diffSummary.anchored.includes(finding.id) && !snapshot.threads.some((thread) => hasSaid(thread, finding)),
    )
    .slice(0, config.noise.maxComments);

  // Should the ledger be lost, these come back only from a review. So does a secret, once the change is too large to scan.
  const blocking = report.findings.filter(
    (finding) =>
      finding.blocking &&
      !saidBlocking.has(finding.id) &&
      (finding.source === "panel" || finding.source === "secrets" || ledger.current.sarif?.includes(finding)),
  );
  const name = `${snapshot.head}/${ledger.cause}`;
  const isPosted = snapshot.reviews.some((review) => markOf(review, "review") === name);
  if (blocking.length === 0 && (isPosted || inline.length === 0)) return [];

  const listed = [...new Set([...blocking, ...fresh])];
  const record: Said = { ids: listed.map(({ id }) => id), blocking };
  return [
    {
      kind: "review",
      head: snapshot.head,
      body: `${mark("review", name)}\n${renderReview(
        report.findings.filter((finding) => listed.includes(finding)),
        report.moreBlocking,
      )}\n\n${attachment(pack(record))}`,
      comments: inline.map((finding) => ({
        path: finding.path,
        line: finding.line,
        endLine: finding.endLine,
        body: `${mark("finding", finding.id)}\n${renderInlineFinding(finding, isMajor(finding))}`,
      })),
    },
  ];
}

const wordsOf = (text: string) => new Set(text.toLowerCase().match(/\w{4,}/g));

/** Converge's own thread on it, or another bot's on the same lines and in like words. */
function hasSaid(thread: Thread, { id, path, line, endLine = line, title, detail }: Finding): boolean {
  const [{ author, body }] = thread.comments;
  if (findingOf(thread) !== undefined) return findingOf(thread) === id;
  if (!isBot(author) || thread.path !== path || !thread.line || thread.line < line - 2 || thread.line > endLine + 2)
    return false;
  const theirs = wordsOf(body);
  return [...wordsOf(`${title} ${detail}`)].filter((word) => theirs.has(word)).length >= 2;
}

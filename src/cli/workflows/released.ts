// What version 0.1 wrote, in the places that have changed since. Anything else there is the user's edit.

const clauses = [
  "!(github.event.pull_request && (github.event.pull_request.head.repo.id != github.event.repository.id || github.actor == 'dependabot[bot]'))",
  "!(github.event.issue && !(github.event.issue.pull_request && contains(github.event.comment.body, '/converge')))",
  "github.event.workflow_run.name != 'Converge'",
  "!(github.event.workflow_run.name == 'Converge relay' && github.event.workflow_run.conclusion != 'success')",
  "!(github.event.action == 'in_progress' && github.event.workflow_run.run_attempt == 1)",
  "github.event.context != 'converge/gate'",
];

export const group =
  "converge-${{ github.event.pull_request.number || github.event.issue.number " +
  "|| github.event.workflow_run.pull_requests[0].number || github.event.check_suite.pull_requests[0].number " +
  "|| github.event.workflow_run.head_sha || github.event.check_suite.head_sha || github.event.sha || github.ref }}";

export const schedule = [{ cron: "7,22,37,52 * * * *" }];

export const scheduleComment = "# The sweep catches what starts no workflow, such as a resolved thread.";

export const relayCondition =
  "github.event.pull_request.head.repo.id != github.event.repository.id || github.actor == 'dependabot[bot]'";

export const addedTypes = {
  pull_request_review: ["edited"],
  pull_request_review_comment: ["edited", "deleted"],
  issue_comment: ["edited", "deleted"],
};

export const oneLine = (text: unknown) => (typeof text === "string" ? text.replace(/\s+/g, " ").trim() : "");

/** What the user added to the released condition, or undefined if they changed or removed a part of it. */
export function addedCondition(condition: unknown): string | undefined {
  if (condition === undefined) return "";
  const text = oneLine(condition).replace(/^\$\{\{ ?(.*?) ?\}\}$/, "$1");
  if (!clauses.every((clause) => text.includes(clause))) return undefined;
  const rest = clauses
    .reduce((left, clause) => left.replace(clause, "\0"), text)
    .replace(/\0( && \0)+/g, "\0")
    .replaceAll("(\0)", "\0");
  // Only what is joined by && keeps its meaning beside another condition.
  const added = rest
    .split(/(?:^| && )\0(?= && |$)/)
    .join("")
    .replace(/^ && /, "");
  const outsideBrackets = (each: string): string => {
    const less = each.replace(/'[^']*'|\([^()']*\)/g, "");
    return less === each ? each : outsideBrackets(less);
  };
  return added.includes("\0") || outsideBrackets(added).includes("||") ? undefined : added;
}

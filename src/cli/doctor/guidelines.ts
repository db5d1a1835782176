import { isGuideline } from "../../core/policy.js";
import { defaultBranch, resolveCommit } from "../../git/branch.js";
import { listFiles, pathsDiffering, readPolicy } from "../../git/policy.js";
import { surveyGuidelines } from "../../guidelines/survey.js";
import { listSome } from "../../text/words.js";
import { diagnosing, type Diagnosis } from "./diagnosis.js";

/** They come from the default branch, as a review's do. */
export async function checkGuidelines(root: string): Promise<Diagnosis[]> {
  const { ok, note } = diagnosing("rules");
  const ref = (await defaultBranch(root)) ?? "HEAD";
  const sha = await resolveCommit(root, ref).catch(() => undefined);
  if (!sha) return [ok("There is no commit yet, and so no guideline.")];
  const [policy, paths, differing] = await Promise.all([
    readPolicy(root, sha),
    listFiles(root, sha),
    pathsDiffering(root, sha),
  ]);
  const { uses, unused } = surveyGuidelines(policy, paths);
  const branch = ref.replace(/^refs\/\w+\//, "");
  const edited = differing.filter((path) => isGuideline(path) || uses.some((use) => use.path === path));
  const diagnoses = [
    ...uses.map(({ summary, fix }) => (fix ? note(summary, fix) : ok(summary))),
    ...unused.map(({ path, why }) =>
      note(`${path} is not used: ${why}.`, "If reviews should follow it, see the guidelines in docs/context.md."),
    ),
  ];
  if (edited.length > 0) {
    const fix = `Reviews follow ${branch}, so an edit counts once it is there.`;
    diagnoses.push(note(`The working tree differs from ${branch} in ${listSome(edited)}.`, fix));
  }
  return diagnoses.length > 0 ? diagnoses : [ok(`${branch} has no guidelines, such as REVIEW.md or AGENTS.md.`)];
}

import type { ChangedFile } from "../core/change.js";
import { guidelinePaths } from "../core/policy.js";
import { fence } from "../text/escape.js";
import { clip } from "../text/words.js";
import { matcher } from "../triage/paths.js";
import type { RoundContext } from "./context.js";

// What a model is told before the diff: the maintainers' rules, and what the author says the change is for.

const intentChars = 600;
/** REVIEW.md is written for reviewers. The other guidelines mostly tell an agent how to build and test. */
const reviewGuideChars = 4000;
const guidelineChars = 800;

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

export async function preamble(round: RoundContext, files: ChangedFile[]): Promise<string> {
  const rules = guidance(round, files);
  const intent = cleanText(`${round.intent.title}\n${round.intent.body}`, intentChars);
  const sections = [rules && `The maintainers' guidelines:\n${rules}`, intent && `Stated intent:\n${fence(intent)}`];
  return sections.filter(Boolean).join("\n");
}

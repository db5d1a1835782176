import { brandOf, unknownBrand } from "../core/brand.js";
import { pathsOf, type Change, type Commit, type Intent } from "../core/change.js";
import { fixerTrailer, type Authorship } from "../core/diff-summary.js";

/** Stands in for the brand where a tool does not name its model. */
const hidden = "hidden";

/** Coding agents by the names of their accounts, branches and signatures. */
const agents = new Map(
  Object.entries({
    anthropic: ["claude", "claude-code", "anthropic-code-agent"],
    openai: ["codex", "openai-codex", "chatgpt", "chatgpt-codex-connector", "openai-code-agent"],
    google: ["gemini", "gemini-cli", "gemini-code-assist", "jules", "google-labs-jules"],
    alibaba: ["qwen-code", "qwen-coder"],
    [hidden]: [
      ...["copilot", "github-copilot", "copilot-swe-agent", "copilot-autofix", "cursor", "cursor-agent", "cursoragent"],
      ...["devin", "devin-ai", "devin-ai-integration", "aider", "openhands", "openhands-ai", "opencode", "amp"],
      ...["windsurf", "cline", "roo-code", "kiro", "junie", "jetbrains-junie", "factory-droid", "amazon-q-developer"],
    ],
  }).flatMap(([brand, names]) => names.map((name) => [name, brand] as const)),
);

/** Whole addresses, since people work at these companies too. */
const agentEmails: [RegExp, string][] = [
  [/^(no-?reply|claude(-code)?)@(anthropic\.com|claude\.ai)$/i, "anthropic"],
  [/^(no-?reply|codex)@openai\.com$/i, "openai"],
  [/^gemini(-cli)?@google\.com$/i, "google"],
  [/^(cursoragent@cursor\.com|copilot@github\.com|amp@ampcode\.com|openhands@all-hands\.dev)$/i, hidden],
  [/^(no-?reply|aider)@(aider\.chat|opencode\.ai)$/i, hidden],
];

/** Agents that share their name with people, and so need a second sign. */
const firstNames = ["claude", "jules", "devin", "junie", "cline", "kiro", "gemini", "amp"];

const trailer = /^(?:co-authored-by|assisted-by|generated-by|generated-with|made-with):([^<]*)(?:<([^>]*)>)?/i;
const signature =
  /^[^\p{L}>]*(?:this (?:\w+ ){1,2}was )?(?:generated|written|created|made) (?:with|by|using) \[?([^\](),]+)/iu;
const taskLinks: [RegExp, string][] = [
  [/https:\/\/claude\.ai\/code\/session_/, "anthropic"],
  [/https:\/\/chatgpt\.com\/codex\/(cloud\/)?tasks\//, "openai"],
];
const fixer = new RegExp(`^${fixerTrailer}:(.+)$`, "gim");

const slug = (name: string) => name.trim().toLowerCase().replace(/\s+/g, "-");
const lookUp = (table: [RegExp, string][], text: string) => table.find(([pattern]) => pattern.test(text))?.[1];

/** "Claude Opus 4.6" and "aider (gpt-5)" name a model; "Claude Monet" and "claude-42" do not. */
function modelSign(name: string): string | undefined {
  const namesModel = /\b(sonnet|opus|haiku)\b|[ -][vkr]?\d(?!\d)|gpt\d|qwen\d|\bo[134]\b/i.test(name);
  return namesModel && brandOf(name) !== unknownBrand ? brandOf(name) : undefined;
}

function accountSign(login: string): string | undefined {
  const name = slug(login).replace(/\[bot\]$/, "");
  return firstNames.includes(name) && !/\[bot\]$/i.test(login.trim()) ? undefined : agents.get(name);
}

function identitySign({ name, email, login = "" }: Commit["author"]): string | undefined {
  const noreplyLogin = /^(?:\d+\+)?(.+)@users\.noreply\.github\.com$/i.exec(email)?.[1] ?? "";
  const account = accountSign(login) ?? accountSign(noreplyLogin) ?? accountSign(name);
  return modelSign(name) ?? lookUp(agentEmails, email) ?? account ?? (name.endsWith("(aider)") ? hidden : undefined);
}

function lineSign(line: string): string | undefined {
  const [, name, email] = trailer.exec(line) ?? [];
  if (name && email) return identitySign({ name: name.trim(), email: email.trim() });
  const tool = (name ?? signature.exec(line)?.[1])?.replace(/[.!*_]\s*$/, "");
  if (!tool) return lookUp(taskLinks, line);
  // A signature is a name and no more: "Generated with Claude Code is now detected" only mentions one.
  return agents.get(slug(tool)) ?? (tool.trim().split(" ").length <= 4 ? modelSign(tool) : undefined);
}

function textSigns(text: string): (string | undefined)[] {
  const outsideFences = text.split("```").filter((_, index, parts) => index % 2 === 0 || index === parts.length - 1);
  return outsideFences.flatMap((part) => part.split("\n")).map((line) => lineSign(line.trim()));
}

function branchSign({ branch, author }: Intent, commits: Commit[]): string | undefined {
  const prefix = /^([^/]+)\//.exec(branch.toLowerCase())?.[1] ?? "";
  const names = [author, ...commits.map((commit) => commit.author.name)];
  const isOwnName = firstNames.includes(prefix) && names.some((name) => slug(name).split("-")[0] === prefix);
  return isOwnName ? undefined : agents.get(prefix);
}

const fixersOf = (commit: Commit): string[] =>
  [...commit.message.matchAll(fixer)].map(([, name = ""]) => brandOf(name));

const commitSigns = (commit: Commit) =>
  [identitySign(commit.author), ...textSigns(commit.message)].filter(
    (sign) => !fixersOf(commit).some((brand) => brand === sign),
  );

/** Which model brands wrote the change, from the signs that agents leave. No sign means a human did. */
export function authorshipOf(change: Change, intent: Intent): Authorship {
  const signs = new Set([
    ...change.commits.flatMap(commitSigns),
    ...textSigns(intent.body),
    accountSign(intent.author),
    branchSign(intent, change.commits),
  ]);
  const fixes = change.commits.flatMap((commit) => {
    const { files } = change.steps.find((step) => step.sha === commit.sha) ?? change;
    return fixersOf(commit).map((brand) => ({ brand, paths: files.flatMap(pathsOf) }));
  });
  const brands = [...signs].filter((sign): sign is string => sign !== undefined && sign !== hidden);
  return { brands: brands.sort(), hidden: signs.has(hidden), fixes };
}

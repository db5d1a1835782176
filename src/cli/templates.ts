export const workflowPath = ".github/workflows/converge.yml";
export const relayPath = ".github/workflows/converge-relay.yml";

/** Stands where the user has not said where the Action is published. */
export const unknownAction = "OWNER/converge@v0";

export const neededPermissions = {
  actions: "read",
  checks: "read",
  contents: "read",
  issues: "write",
  "pull-requests": "write",
  statuses: "write",
};

const expression = (text: string) => `\${{ ${text} }}`;

const pullTriggers = `  pull_request:
    types: [opened, reopened, synchronize, edited, ready_for_review, converted_to_draft, closed]
  pull_request_review:
    types: [submitted, dismissed]
  pull_request_review_comment:
    types: [created]`;

const isUnprivileged =
  "github.event.pull_request.head.repo.id != github.event.repository.id || github.actor == 'dependabot[bot]'";

export const workflow = (action: string): string => `# Keep this name: by it Converge tells its own runs from your CI.
name: Converge

on:
${pullTriggers}
  issue_comment:
    types: [created]
  # Your CI, and the relay for forks and Dependabot.
  workflow_run:
    workflows: ["**"]
    types: [in_progress, completed]
  # CI from other services.
  check_suite:
    types: [completed]
  status:
  merge_group:
  # The sweep catches what starts no workflow, such as a resolved thread.
  schedule:
    - cron: "7,22,37,52 * * * *"
  workflow_dispatch:

permissions:
${Object.entries(neededPermissions)
  .map(([name, level]) => `  ${name}: ${level}`)
  .join("\n")}

jobs:
  converge:
    # Starts no runner for an event that cannot change a verdict.
    if: >-
      !(github.event.pull_request && (${isUnprivileged}))
      && !(github.event.issue && !(github.event.issue.pull_request && contains(github.event.comment.body, '/converge')))
      && github.event.workflow_run.name != 'Converge'
      && !(github.event.workflow_run.name == 'Converge relay' && github.event.workflow_run.conclusion != 'success')
      && !(github.event.action == 'in_progress' && github.event.workflow_run.run_attempt == 1)
      && github.event.context != 'converge/gate'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: >-
      converge-${expression(`github.event.pull_request.number || github.event.issue.number
      || github.event.workflow_run.pull_requests[0].number || github.event.check_suite.pull_requests[0].number
      || github.event.workflow_run.head_sha || github.event.check_suite.head_sha || github.event.sha || github.ref`)}
    steps:
      - uses: ${action}
        with:
          # Any that are set seat the panel. None is needed.
${["anthropic", "openai", "gemini", "openrouter"]
  .map((vendor) => `          ${vendor}-api-key: ${expression(`secrets.${vendor.toUpperCase()}_API_KEY`)}`)
  .join("\n")}
`;

export const relay = `# Forks and Dependabot get no write access and no secrets. This does nothing but finish, which starts the
# Converge workflow from the default branch. That one reads the pull request through the API and runs none of it.
name: Converge relay

on:
${pullTriggers}

permissions: {}

jobs:
  relay:
    if: ${isUnprivileged}
    runs-on: ubuntu-latest
    steps:
      - run: "true"
`;

export function starterConfig(action: string): string {
  const [repository, ref] = action.split("@");
  const schema = `# yaml-language-server: $schema=https://raw.githubusercontent.com/${repository}/${ref}/docs/converge.schema.json\n`;
  return `${action === unknownAction ? "" : schema}# Converge reads this file from the default branch. Every key is optional.

# How readily the panel of models sits: low, normal or high. \`converge replay\` shows what each would cost.
sensitivity: normal

# Paths that the panel always reads, and paths that it never does.
sensitivePaths: []
ignore: []

# Paths that need a maintainer's sign-off, besides CI, CODEOWNERS, migrations and infrastructure.
humanDomain:
  paths: []

# Your own checks, which \`converge review\` runs and \`converge fix\` verifies a fix with.
# commands:
#   test: npm test
`;
}

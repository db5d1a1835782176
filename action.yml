name: Converge
description: A merge gate for pull requests. It posts the required status converge/gate, one summary and one ranked review.
branding:
  icon: git-merge
  color: green

inputs:
  github-token:
    description: The token that reads the pull request and writes the status and the comments.
    default: ${{ github.token }}
  anthropic-api-key:
    description: Adds an Anthropic critic. Falls back to ANTHROPIC_API_KEY.
  openai-api-key:
    description: Adds an OpenAI critic. Falls back to OPENAI_API_KEY.
  gemini-api-key:
    description: Adds a Gemini critic. Falls back to GEMINI_API_KEY.
  openrouter-api-key:
    description: Adds critics of three brands through OpenRouter. Falls back to OPENROUTER_API_KEY.
  compatible-api-key:
    description: The key for the endpoint in COMPATIBLE_BASE_URL. Falls back to COMPATIBLE_API_KEY.
  install-gitleaks:
    description: Download a pinned, checksummed gitleaks when a diff has to be scanned. Without it, secretlint scans.
    default: "true"
  sarif:
    description: SARIF files from your own linters, one path to a line. Their errors on changed lines block.
  run-commands:
    description: Run the config's commands on the head. It needs a checkout, and never happens for a fork.
    default: "false"
  allow-unconfined:
    description: Run model-written tests and fixes even where there is no sandbox. They can then read the job's secrets.
    default: "false"
  require-owner-config:
    description: Judge nothing unless the config in the owner's .github repository can be read.
    default: "false"
  pull-request:
    description: The number of the only pull request to judge. The job must be in the concurrency group converge-NUMBER.
  list-only:
    description: Write nothing, and give the pull requests that the event concerns in the output pull-requests.
    default: "false"
  workflow-token:
    description: Leave this as it is. It tells Converge whether github-token is one whose commits start CI.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, blocked, needs-human or pending. Empty when the event concerns no pull request.
  report:
    description: The JSON report.
  pull-requests:
    description: With list-only, a JSON list of numbers for a matrix. Empty when there are none.

runs:
  using: node24
  main: launch.js

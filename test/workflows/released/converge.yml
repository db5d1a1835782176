# Keep this name: by it Converge tells its own runs from your CI.
name: Converge

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, ready_for_review, converted_to_draft, closed]
  pull_request_review:
    types: [submitted, dismissed]
  pull_request_review_comment:
    types: [created]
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
  actions: read
  checks: read
  contents: read
  issues: write
  pull-requests: write
  statuses: write

jobs:
  converge:
    # Starts no runner for an event that cannot change a verdict.
    if: >-
      !(github.event.pull_request && (github.event.pull_request.head.repo.id != github.event.repository.id || github.actor == 'dependabot[bot]'))
      && !(github.event.issue && !(github.event.issue.pull_request && contains(github.event.comment.body, '/converge')))
      && github.event.workflow_run.name != 'Converge'
      && !(github.event.workflow_run.name == 'Converge relay' && github.event.workflow_run.conclusion != 'success')
      && !(github.event.action == 'in_progress' && github.event.workflow_run.run_attempt == 1)
      && github.event.context != 'converge/gate'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: >-
      converge-${{ github.event.pull_request.number || github.event.issue.number
      || github.event.workflow_run.pull_requests[0].number || github.event.check_suite.pull_requests[0].number
      || github.event.workflow_run.head_sha || github.event.check_suite.head_sha || github.event.sha || github.ref }}
    steps:
      - uses: acme/converge@v0
        with:
          # Any that are set seat the panel. None is needed.
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          gemini-api-key: ${{ secrets.GEMINI_API_KEY }}
          openrouter-api-key: ${{ secrets.OPENROUTER_API_KEY }}

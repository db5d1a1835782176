# Catches what starts no workflow, such as a resolved thread. It has a file of its own because GitHub disables a
# scheduled workflow after 60 idle days in a public repository.
name: Converge sweep

on:
  schedule:
    # Each sweep is a billed minute in a private repository: at most 248 a month.
    - cron: "37 */3 * * *"

# The most that converge.yml may ask for. Its jobs get only what they name there.
permissions:
  actions: read
  checks: read
  contents: write
  issues: write
  pull-requests: write
  statuses: write

jobs:
  sweep:
    uses: ./.github/workflows/converge.yml
    secrets: inherit

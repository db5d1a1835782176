paths:
  .github/workflows/converge.yml:
    ignore:
      # GitHub has this key, and actionlint 1.7.12 does not know it.
      - 'unexpected key "queue" for "concurrency" section'

# yaml-language-server: $schema=../docs/converge.schema.json
sensitivePaths: ["src/gate/**", "src/engine/**", "src/core/ledger.ts", "src/report/text.ts"]
humanDomain:
  paths: [action.yml, app.yml, launch.js]

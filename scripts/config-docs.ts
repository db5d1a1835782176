// Writes the config's JSON Schema and its reference page from the zod schema: npm run docs
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { configJsonSchema } from "../src/config/parse.js";
import { defaultConfig } from "../src/config/schema.js";
import { cell } from "../src/text/escape.js";

function rows(schema, defaults, prefix = ""): string[] {
  return Object.entries(schema.properties).flatMap(([key, child]) => {
    if (child.properties) return rows(child, defaults[key], `${prefix}${key}.`);
    const fallback = defaults[key] === undefined ? "" : `\`${JSON.stringify(defaults[key])}\``;
    const range = child.type === "integer" ? ` From ${child.minimum} to ${child.maximum}.` : "";
    const choices = child.enum ? ` One of ${child.enum.map((each) => `\`${each}\``).join(", ")}.` : "";
    return `| \`${prefix}${key}\` | ${fallback} | ${cell(child.description + range + choices)} |`;
  });
}

const page = `# Config

The config is \`.github/converge.yml\`, and it is optional. Converge reads it from the default branch; the CLI reads it from the base.
Model keys and endpoints never come from it: see [Models](models.md).

\`\`\`yaml
sensitivity: high
ignore: ["docs/generated/**"]
instructions:
  - path: "src/api/**"
    text: Every handler must check the tenant id.
panel:
  seats:
    - { model: "anthropic:claude-opus-5-6", lens: correctness }
    - { model: "openai:gpt-6.1-sol", lens: security }
commands:
  test: npm test
\`\`\`

For completion in an editor, point the editor at [converge.schema.json](converge.schema.json). \`npm run docs\` generates that file
and this page from \`src/config/schema.ts\`.

## Keys

| Key | Default | Meaning |
| --- | --- | --- |
${rows(configJsonSchema(), defaultConfig).join("\n")}

## The owner's config

On GitHub, a repository inherits the file of the same name in its owner's \`.github\` repository. The repository's own value wins,
unless it is an empty list. These lists are joined instead, so that a repository cannot drop the owner's entries: \`sensitivePaths\`,
\`humanDomain.paths\`, \`checks.required\`, \`bots.expected\` and \`instructions\`.

A workflow's token cannot see a private \`.github\` repository. \`converge doctor\` and the summary say whether the owner's config was read.
To make it mandatory, set the Action's \`require-owner-config\` or the App's \`CONVERGE_REQUIRE_OWNER_CONFIG\`.

## Mistakes and changes

- Converge accepts any letter case in keys and in fixed values such as \`high\`. It also accepts \`yes\`, \`no\`, \`on\` and \`off\` for \`true\` and
  \`false\`, quotes around numbers, curly quotes, backslashes in globs, and several globs in one entry.
- An unknown key is an error that suggests the nearest valid one, and where it goes. These are errors too: a config under another name, such as
  \`.converge.yml\`; both \`converge.yml\` and \`converge.yaml\`; a team in a list of accounts; and a glob that starts with \`^\` or ends with \`$\`.
- A pull request that changes the config is judged by the old one, and needs a sign-off. It is blocked if the new one is invalid,
  misnamed or a second config.
- A pull request that only repairs a broken config is judged without that config.
`;

export const configDocs = {
  "docs/config.md": page,
  "docs/converge.schema.json": `${JSON.stringify(configJsonSchema(), undefined, 2)}\n`,
};

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of Object.entries(configDocs)) writeFileSync(path, text);
}

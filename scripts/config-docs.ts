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

\`.github/converge.yml\` is optional. It is read from the default branch (by the CLI, from the base). Model keys and
endpoints never come from it: see [Models](models.md).

On GitHub it is layered over the file of the same name in the owner's \`.github\` repository. The repository's value wins,
unless it is an empty list. \`sensitivePaths\`, \`humanDomain.paths\`, \`checks.required\`, \`bots.expected\` and \`instructions\`
are joined. A workflow's token cannot see a private \`.github\` repository, so the summary and \`converge doctor\` say whether
the owner's config was read. The Action's \`require-owner-config\` and the App's \`CONVERGE_REQUIRE_OWNER_CONFIG\` make it mandatory.

Letter case, quotes around numbers, curly quotes, backslashes in globs and several globs in one entry are read as meant. An
unknown key is an error that names the nearest one, and so is a config under another name, such as \`.converge.yml\`. A pull request that changes the config is judged by the old
one, has the new one validated, and needs a sign-off. One that only repairs a broken config is judged without it.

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

For completion in an editor, point it at [converge.schema.json](converge.schema.json). \`npm run docs\` writes that file
and this page from \`src/config/schema.ts\`.

| Key | Default | Meaning |
| --- | --- | --- |
${rows(configJsonSchema(), defaultConfig).join("\n")}
`;

export const configDocs = {
  "docs/config.md": page,
  "docs/converge.schema.json": `${JSON.stringify(configJsonSchema(), undefined, 2)}\n`,
};

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of Object.entries(configDocs)) writeFileSync(path, text);
}

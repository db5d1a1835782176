import { createHash } from "node:crypto";
import { changedFile } from "../../src/core/change.js";
import { scanSecrets } from "../../src/oracles/secrets/index.js";
import { noGitleaks } from "./support.js";

const lower = "abcdefghijklmnopqrstuvwxyz";
const upper = lower.toUpperCase();
const digits = "0123456789";
const alphabets = {
  lower,
  upper,
  digits,
  hex: `${digits}abcdef`,
  "lower and digits": lower + digits,
  base64: `${lower}${upper}${digits}+/`,
  symbols: `${lower}${upper}${digits}!@#$%^&*()-_=+[]{}<>:;,.?/|~`,
  printable: String.fromCharCode(...Array.from({ length: 94 }, (_, i) => 33 + i)),
};
const numberFor = (seed) => createHash("sha256").update(seed).digest().readUInt32BE();
const url = (password) => ["postgres://app", `${password}@db.prod.acme.io/app`].join(":");
const places = [
  ["url.env", (password) => `DATABASE_URL=${url(password)}`],
  ["url.py", (password) => `connect(${JSON.stringify(url(password))})`],
  ["docs/url.md", url],
  ["setting.env", (password) => `DB_PASSWORD=${password}`],
  ["setting.yml", (password) => `password: ${password}`],
  ["setting.py", (password) => `password = ${JSON.stringify(password)}`],
] as const;

async function stoppedLines(path, lines) {
  const hunk = {
    oldStart: 0,
    oldLines: 0,
    newStart: 1,
    newLines: lines.length,
    lines: lines.map((line) => `+${line}`),
  };
  const files = [changedFile({ path, status: "added", hunks: [hunk] })];
  const { findings } = await scanSecrets({ files, commits: [], steps: [], gaps: [] }, new Map(), noGitleaks);
  return new Set(findings.filter(({ blocking, needsSignOff }) => blocking || needsSignOff).map(({ line }) => line));
}

describe.each(Object.entries(alphabets))("random passwords of %s", (name, alphabet) => {
  const passwords = Array.from({ length: 200 }, (_, i) =>
    Array.from({ length: 16 }, (_, at) => alphabet[numberFor(`${name} ${i} ${at}`) % alphabet.length]).join(""),
  );

  test.each(places)("are nearly all stopped in %s", async (path, write) => {
    const stopped = await stoppedLines(path, passwords.map(write));
    expect(stopped.size).toBeGreaterThanOrEqual(path.includes("url") ? 194 : 188);
  });
});

test("placeholders, expressions and paths with the same symbols pass", async () => {
  const values = [
    "${env:MY_K8S_PW}",
    "{{.Values.PGpw}}",
    "$(cat_PW_v2)",
    "<MY_DB_pw_123>",
    "{cfg.DB_pw_v2}",
    "<%=cfg[:PG_PW]%>",
  ];
  const lines = [
    ...values.flatMap((value) => places.map(([, write]) => write(value))),
    "token: lookup('env','CI_JOB_TOKEN')",
    "password: %env(DB_PW_V2)%",
    "password: ((cf_DB_pw_v2))",
    "token_supply: 9700139872316739",
    "url: http://localhost:3000/u/Xy7Qz2@acme.io",
    'fetch("http://localhost:port",Xy=Q(z),e="a@acme.io")',
  ];
  expect([...(await stoppedLines("a.yml", lines))].map((line) => lines[line - 1])).toEqual([]);
});

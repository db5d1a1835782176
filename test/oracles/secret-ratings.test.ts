import { createHash, generateKeyPairSync } from "node:crypto";
import { changedFile } from "../../src/core/change.js";
import { scanSecrets } from "../../src/oracles/secrets/index.js";
import { describeWith, toolPath } from "../tools.js";
import { noGitleaks, noise, token } from "./support.js";

const base64 = (text) => Buffer.from(text).toString("base64");
const hex = (seed, length) => createHash("sha512").update(seed).digest("hex").slice(0, length);
const uuid = (seed) => hex(seed, 32).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
const blob = (seed, lines) => Array.from({ length: lines }, (_, i) => noise(seed + i, 64)).join("");
const url = (scheme, login, place) => `${scheme}://${login}@${place}`;
const jwt = (claims) =>
  [{ alg: "HS256", typ: "JWT" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .concat(noise("signature", 43))
    .join(".");
const pem = (options = {}, type = "rsa") =>
  generateKeyPairSync(type, { modulusLength: 1024 }).privateKey.export({ type: "pkcs8", format: "pem", ...options });
const keyLine = (key) => key.split("\n")[2];
const host = "db.prod.acme.io";

const added = (path, text) => {
  const lines = text.split("\n").map((line) => `+${line}`);
  const hunk = { oldStart: 0, oldLines: 0, newStart: 1, newLines: lines.length, lines };
  return changedFile({ path, status: "added", hunks: [hunk] });
};
const changeOf = (files) => ({ files, commits: [], steps: [], gaps: [] });
const outcomeOf = (findings) =>
  findings.some(({ blocking }) => blocking) ? "blocked" : findings.some((f) => f.needsSignOff) ? "person" : "passes";

/** A row is an outcome, a path, and the file's text given a random value. The value is what must be redacted. */
const row = (outcome, path, write, value = 16) => ({ outcome, path, write, value });
const keyRow = (outcome, path, spell = (key) => key, key = pem()) =>
  row(outcome, path, () => spell(key), key.split("\n").length > 4 ? keyLine(key) : key.split("\n")[1]);

const secrets = [
  row("blocked", ".env", (v) => `DATABASE_URL=${url("postgres", `app:${v}`, `${host}/app`)}`),
  ...["mysql", "mongodb+srv", "amqps", "postgresql+asyncpg", "smtp", "https", "sftp", "git+https"].map((scheme) =>
    row("blocked", `${scheme}.py`, (v) => `connect("${url(scheme, `app:${v}`, `${host}:1234/example_app`)}")`),
  ),
  row("blocked", "redis.yml", (v) => `url: ${url("rediss", `:${v}`, host)}`),
  row("blocked", "address.env", (v) => `URL=${url("postgres", `app:${v}`, "10.2.3.4/app")}\r`),
  row("blocked", "symbols.env", (v) => `URL=${url("postgres", `app:${v}`, host)}`, `k$Q!9@z#${noise("s", 8)}`),
  row("blocked", "lower.env", (v) => `URL=${url("postgres", `app:${v}`, host)}`, "qzkfjwpxmvhdtrbn"),
  row("blocked", "chosen.env", (v) => `URL=${url("postgres", `app:${v}`, host)}`, "Summer2024!"),
  row("blocked", "escaped.json", (v) => `"${url("postgres", `app:${v}`, host).replaceAll("/", "\\/")}"`),
  row("blocked", "encoded.yml", (v) => `url: ${v}`, base64(url("postgres", `app:${noise("e", 16)}`, host))),
  row("blocked", "ado.json", (v) => `"Default": "Server=tcp:${host},1433;User Id=app;Pass${"word"}=${v};"`),
  row("blocked", "odbc.ini", (v) => `DRIVER={SQL Server};SERVER=${host};UID=app;PWD=${v}`),
  row("blocked", "jdbc.properties", (v) => `url=jdbc:postgresql://${host}/app?user=app&pass${"word"}=${v}`),
  row("blocked", "oracle.properties", (v) => `url=jdbc:oracle:thin:app/${v}@//${host}:1521/app`),
  row("blocked", "libpq.go", (v) => `open("host=${host} user=app pass${"word"}=${v} dbname=app")`),
  row("blocked", "dsn.go", (v) => `open("app:${v}@tcp(${host}:3306)/app")`),
  row("blocked", "mysql.sh", (v) => `mysql -h ${host} -u app -p${v} app`),
  row("blocked", "sshpass.sh", (v) => `sshpass -p '${v}' ssh app@${host}`),
  row("blocked", "redis.sh", (v) => `redis-cli -h ${host} -a ${v} ping`),
  row("blocked", "sqlcmd.sh", (v) => `sqlcmd -S ${host} -U app -P "${v}"`),
  row("blocked", "login.sh", (v) => `docker login --username ci --password ${v} ${host}`),
  row("blocked", "psql.sh", (v) => `PGPASSWORD=${v} psql -h ${host}`),
  row("blocked", ".netrc", (v) => `machine ${host}\r\n  login app\r\n  password ${v}\r`),
  row("blocked", ".pgpass", (v) => `${host}:5432:app:app:${v}`),
  row("blocked", "settings.env", (v) => `DB_PASSWORD=${v}`, `p!Z7#${noise("p", 12)}`),
  row("blocked", "letters.env", (v) => `API_KEY=${v}`, "qzkfjwpxmvhdtrbnwq"),
  row("blocked", "typed.ts", (v) => `const apiKey: string = "${v}";`, 32),
  row("blocked", "pod.yaml", (v) => `- name: DB_PASSWORD\n  value: ${v}`, 24),
  row("blocked", "bearer.py", (v) => `headers = {"Authorization": "Bearer ${v}"}`, 32),
  row("blocked", "basic.http", (v) => `Authorization: Basic ${v}`, base64(`app:${noise("basic", 16)}`)),
  row("blocked", "signing.jwk", (v) => JSON.stringify({ kty: "OKP", d: v, x: noise("x", 43) }, null, 2), 43),
  row("blocked", "web.config", (v) => `<add key="ApiKey" value="${v}" />`, 32),
  row("blocked", "settings.xml", (v) => `<password>${v}</password>`, 24),
  row("blocked", "aws.ini", (v) => `aws_secret_access_key = ${v}`, `${noise("aws", 39)}/`),
  row("blocked", "yarn.lock", (v) => `resolved "${url("https", `ci:${v}`, "npm.acme.io/a.tgz")}"`),
  row("blocked", "vendor/token.js", (v) => `"${v}"`, token("vendor")),
  row("blocked", "sealed-by-mistake.yaml", (v) => `encryptedData:\n  token: ${v}`, token("sealed")),
  keyRow("blocked", "escaped-key.json", (key) => JSON.stringify(key.replaceAll("\n", "\r\n"))),
  keyRow("blocked", "joined.java", (key) => key.replace(/.+/g, (line) => `  "${line}\\n" +`)),
  keyRow("blocked", "locked.pem", undefined, pem({ cipher: "aes-256-cbc", passphrase: "x" })),
  keyRow("blocked", "small.pem", undefined, pem({}, "ed25519")),
  keyRow("blocked", "start.pem", (key) => key.split("\n").slice(0, 4).join("\n")),
  keyRow("blocked", "end.pem", (key) => key.split("\n").slice(2).join("\n")),
  keyRow("blocked", "bare.txt", (key) => key.replace(/-----.*|\n/g, "")),
  ...["README.md", "docs/deploy.txt", "vendor/lib/id_rsa", "test/tls.key", "composer.lock"].map((path) =>
    keyRow("person", path),
  ),
  row("person", "e2e/.env", (v) => `AWS_SECRET_ACCESS_KEY=${v}`, 40),
  row("person", "docs/aws.md", (v) => `export AWS_SECRET_ACCESS_KEY=${v}`, 40),
  row("person", "tests/.env.production", (v) => `PAYMENT_SECRET=${v}`, 32),
  row("person", "docs/db.md", (v) => url("postgres", `app:${v}`, host)),
  row("person", "tests/db.py", (v) => `"${url("amqp", `app:${v}`, host)}"`),
  row("person", "compose.yml", (v) => `url: ${url("postgres", `app:${v}`, "prod-db:5432")}`),
  row("person", "docs/jwt.md", (v) => v, jwt({ iss: "acme", role: "admin", exp: 9_999_999_999 })),
  row("passes", "testing/client.py", (v) => `API_KEY = "${v}"`, 32),
  row("passes", "vendor/client.py", (v) => `API_KEY = "${v}"`, 32),
];

const sops = (seed) =>
  `ENC[AES256_GCM,data:${noise(seed, 24)},iv:${noise("iv", 43)}=,tag:${noise("t", 22)}==,type:str]`;
const guess = (path) => `api_key = "${noise(path, 32)}"`;
const harmless = Object.entries({
  "items.json": `{"${uuid("a")}": "Blue Door Key", "${uuid("b")}": "Red Lamp"}`,
  "devices.json": `{\n"${uuid("c")}": "Acme Authenticator",\n"${uuid("d")}": "API Token",\n"${uuid("e")}": "x"\n}`,
  "items.csv": `Blue Door Key,${uuid("f")}\nRed Key,${uuid("g")}`,
  "items.sql": `insert into items values ('Blue Door Key', '${uuid("h")}');`,
  "list.js": `const rows = [{ key: "${uuid("i")}" }];`,
  "types.py": "def sign(key: Ed25519PrivateKey | None, secret: X25519PrivateKey = None, token: Secp256k1Keypair ):",
  "types.rs": "let signing_key: P256SigningKey = secret::Aes256GcmSiv ;\nlet key = ChaCha20Poly1305 ;",
  "types.ts": "const token = utf8ToB64Url\nlet password: Argon2idHashV19;\nconst secret = this.oauth2.v2Secret;",
  "names.yaml": "existingSecret: postgres-creds-v2\nsecretKey: tls-cert-2024\ntoken: ${{ secrets.NPM_TOKEN_V2 }}",
  "ids.yaml": `api_key_id: ${noise("id", 24)}\ncache_key: ${hex("c", 40)}\ntoken_address: "0x${hex("t", 40)}"`,
  "empty.env": "VONAGE_API_KEY=\nS3_BUCKET_2=assets-eu1\nAPI_SECRET=your-secret-here-123",
  "counted.js": `const apiKey = "0123456789abcdefghij";\nconst FAKE_TOKEN = "${noise("fake", 32)}";`,
  "inline.rs": `#[cfg(test)]\nmod tests {\n  let ${guess("rs")};`,
  "public.js": `const stripeKey = "pk_live_${noise("pk", 24)}";\nNEXT_PUBLIC_MAPS_TOKEN = "${noise("maps", 32)}";`,
  "public.yml": `host_key: AAAAC3NzaC1lZDI1NTE5${noise("ssh", 48)}\napt_key: ${hex("apt", 40).toUpperCase()}`,
  "labels.json": `[["API Token", "${uuid("j")}"]]`,
  "header.py": `# Authorization: Basic ${base64("Aladdin:open sesame")}`,
  "anon.env": `SUPABASE_ANON_KEY=${jwt({ role: "anon" })}`,
  "german.json": `{"password": "Passwortwiederherstellung", "token": "Zugriffsschluessel2"}`,
  "commands.sh": 'mysql -u app -p"$DB_PW_V2_K8S" app\nmysql -p app_production_v2\nsshpass -p ${PW_K8S_V2_X} ssh a',
  "lexer.js": `const rules = { token: "[A-Za-z0-9]{20,40}", password: "^(?=.*[A-Z])(?=.*[0-9]).{8,}$" };`,
  "hash.yml": `password: "$2b$12$${noise("bcrypt", 53)}"`,
  "sealed.yaml": `kind: SealedSecret\nspec:\n  encryptedData:\n    password: ${blob("a", 2)}\n    api-key: AgB${blob("b", 11)}=`,
  "sealed-hunk.yaml": `    token: AgC${blob("c", 11)}=`,
  "sops.yaml": `kind: Secret\ndata:\n  password: ${sops("a")}\nsops:\n  age:\n    - recipient: age1${hex("r", 58)}`,
  "sops.env": `API_KEY=${sops("b")}\nDB_PASSWORD=${sops("c")}`,
  "vault.yml": `db_password: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  ${hex("v", 80)}\n  ${hex("w", 80)}`,
  "jasypt.properties": `db.password=ENC(${noise("j", 32)})\napi.secret={cipher}${hex("s", 64)}`,
  "dotenvx.env": `DOTENV_PUBLIC_KEY="${hex("p", 66)}"\nAPI_KEY="encrypted:${blob("d", 2)}"`,
  "kms.yml": `encrypted_key: ${noise("k", 44)}`,
  "empty-secret.yaml": "kind: Secret\ndata:\n  token: {{ .Values.token }}\nmetadata:\n  namespace: production",
  ".npmrc": "//registry.example.com/:_authToken=${NPM_TOKEN}\n//registry.example.org/:_authToken=<your token>",
  "urls.py": [
    ...["${PASSWORD}", "{password}", "%s", "<password>", "$DB_PASS", "password", "YOUR_PASSWORD", "****", "#{pw}"].map(
      (password) => url("postgres", `app:${password}`, host),
    ),
    url("postgres", "postgres:postgres", "localhost:5432"),
    url("amqp", "app:rabbit", "queue"),
    "https://acme.io:8443/@scope/name https://acme.io:8080?to=a@acme.io docker://node:20-alpine3@sha256:0a",
    `connect(host=host, pass${"word"}=db_password2)`,
    `connect("https://acme.io", pass${"word"}=settings.db_pw)`,
    `get(f"https://acme.io/login?user={user}&pass${"word"}={pw}")`,
  ].join("\n"),
  "docs/urls.md": url("https", "alice:wonderland", "acme.io"),
  "docs/key.md": pem().replace(/(\n.+\n)[^-]+/, "$1...\n"),
  "client.js": `createClient("${jwt({ iss: "supabase", role: "anon", exp: 9_999_999_999 })}")`,
  "testing/aws.py": `AWS_SECRET_ACCESS_KEY = "${"test".repeat(10)}"`,
  "test/jwt.js": `"${jwt({ iss: "acme", exp: 1_600_000_000 })}"`,
  ...Object.fromEntries(
    `testing/a.go pkg/testutil/a.go test-data/a.ini src/__mocks__/a.js cypress/a.js demo/a.py examples/a.py .env.test
     hack/test_keys.env example.env .env.dist openapi.yaml Button.stories.tsx benchmarks/a.py`
      .split(/\s+/)
      .map((path) => [path, guess(path)]),
  ),
});

const onlyGitleaks = [
  row("blocked", "header.js", (v) => `setHeader("X-Api-Key", "${v}");`, 32),
  row("blocked", "vendor-key.rb", (v) => `ACME_KEY = "${v}"`, 32),
  row("blocked", "secret.yaml", (v) => `kind: Secret\ndata:\n  db: ${v}`, base64(noise("k8s", 18))),
  row("person", "tests/metrics.py", (v) => `datadog = "${v}"`, hex("datadog", 40)),
  row("person", "package-lock.json", (v) => `"resolved": "https://npm.acme.io/a.tgz?token=${v}"`, 32),
];

function weighs(env, rows) {
  const cases = rows.map(({ outcome, path, write, value }) => {
    const secret = typeof value === "number" ? noise(path, value) : value;
    return { outcome, path, secret, text: write(secret) };
  });
  const files = [...cases.map(({ path, text }) => added(path, text)), ...harmless.map((file) => added(...file))];
  let result, scrubbed;
  beforeAll(async () => {
    result = await scanSecrets(changeOf(files), new Map(), env);
    const { scrub } = await scanSecrets(changeOf([]), new Map(), env);
    scrubbed = new Map(await Promise.all(cases.map(async ({ path, text }) => [path, await scrub(text)])));
  });
  const findingsIn = (path) => result.findings.filter((finding) => finding.path === path);

  test.each(cases)("$path: $outcome, reported once, and redacted", ({ outcome, path, secret, text }) => {
    expect(outcomeOf(findingsIn(path))).toBe(outcome);
    expect(findingsIn(path)).toHaveLength(1);
    expect(result.redact(text)).not.toContain(secret);
    expect(scrubbed.get(path)).not.toContain(secret);
  });

  test.each(harmless)("%s neither blocks nor needs a person", (path) => {
    expect(findingsIn(path).filter(({ blocking, needsSignOff }) => blocking || needsSignOff)).toEqual([]);
  });

  test("a random password of any spelling blocks", async () => {
    const lines = Array.from({ length: 500 }, (_, i) => url("postgres", `app:${noise(`n${i}`, 16)}`, host));
    const { findings } = await scanSecrets(changeOf([added(".env", lines.join("\n"))]), new Map(), env);
    expect(findings.filter(({ blocking }) => blocking)).toHaveLength(500);
  });

  test("scrub applies the repository's rules whatever their path, and hides the operator's keys", async () => {
    const config = "[[rules]]\nid = 'acme'\nregex = 'pin ([[:digit:]]{6})'\npath = '^src/'\nkeywords = ['PIN']\n";
    const key = noise("operator", 30);
    const policy = new Map([[".gitleaks.toml", config]]);
    const change = changeOf([added("src/a.txt", "pin 771204"), added("lib/a.txt", "pin 880315")]);
    const { scrub, findings } = await scanSecrets(change, policy, { ...env, ACME_API_KEY: key });
    expect(findings).toMatchObject([{ path: "src/a.txt", blocking: true }]);
    expect(await scrub(`pin 493817, 771204 and ${key}`)).toBe("pin [redacted], [redacted] and [redacted]");
  });

  test("what the repository allows for one rule, neither scanner reports", async () => {
    const config = `[extend]\nuseDefault = true\ndisabledRules = ['private-key']
      [[rules]]\nid = 'github-pat'\n[[rules.allowlists]]\npaths = ['^seeds/']`;
    const files = [added("a.pem", pem()), added("seeds/a.js", token()), added("b.js", token("b"))];
    const { findings, unscanned } = await scanSecrets(changeOf(files), new Map([[".gitleaks.toml", config]]), env);
    expect({ findings, unscanned }).toMatchObject({ findings: [{ path: "b.js" }], unscanned: [] });
  });

  test("a token in a file's new name blocks, and one in the description needs a person", async () => {
    const [named, old, described] = ["named", "old", "described"].map(token);
    const file = changedFile({ path: `keys/${named}.txt`, previousPath: `${old}.txt`, status: "renamed", hunks: [] });
    const intent = { title: "Fix", body: `Try it with ${described}`, branch: "fix" };
    const { findings, redact } = await scanSecrets(changeOf([file]), new Map(), env, intent);
    expect(findings).toMatchObject([
      { blocking: true, title: expect.stringContaining("a file's name") },
      { blocking: false, needsSignOff: true, title: expect.stringContaining("description") },
    ]);
    expect(redact(`${named} ${old} ${described.slice(0, 30)}…`)).toBe("[redacted] [redacted] [redacted]…");
  });

  test("a key in wrapped base64 blocks, and none of its lines is left", async () => {
    const text = base64(pem()).replace(/.{76}/g, "$&\r\n");
    const { findings, redact } = await scanSecrets(changeOf([added("key.b64", text)]), new Map(), env);
    expect(outcomeOf(findings)).toBe("blocked");
    expect(redact(text)).not.toMatch(/\w{40}/);
  });

  test("renaming a file to look like an example does not excuse what it held", async () => {
    const steps = [{ sha: "a".repeat(40), files: [added(".env", guess("moved"))] }];
    const change = { ...changeOf([added(".env.example", guess("moved"))]), steps };
    expect(outcomeOf((await scanSecrets(change, new Map(), env)).findings)).toBe("blocked");
  });
}

describe("without gitleaks", () => weighs(noGitleaks(), secrets));

describeWith("gitleaks")("with gitleaks", () =>
  weighs({ GITLEAKS_PATH: toolPath("gitleaks") }, [...secrets, ...onlyGitleaks]),
);

test("scrub gives no text where the repository's rules cannot be applied", async () => {
  const policy = new Map([[".gitleaks.toml", "[[rules]]\nid = 'acme'\nregex = 'acme-('\n"]]);
  const { scrub, unscanned } = await scanSecrets(changeOf([]), policy, noGitleaks());
  expect(unscanned).toEqual([expect.stringContaining(".gitleaks.toml could not be applied")]);
  await expect(scrub("acme-1")).rejects.toThrow("Correct the rule");
});

test("binary data needs a person under the name of a text or a key store, but not of an image or test data", async () => {
  const suspect = ["README", "tests/app.config", "tests/credentials", "release.p12", "android/upload.jks"];
  const paths = [...suspect, "a.png", "messages.mo", "testdata/corpus/0a1b"];
  const files = paths.map((path) => changedFile({ path, status: "added", hunks: [], opaque: "binary" }));
  const { unscanned } = await scanSecrets(changeOf(files), new Map(), noGitleaks());
  expect(unscanned.map((reason) => reason.split(" ")[0])).toEqual(suspect);
});

describe("one huge line", () => {
  async function measure(text, policy = new Map()) {
    const start = process.cpuUsage();
    const result = await scanSecrets(changeOf([added("a.txt", text)]), policy, noGitleaks());
    return { ...result, cpu: process.cpuUsage(start).user };
  }

  test("of secrets costs about as much as the same secrets on a line each", async () => {
    const tokens = Array.from({ length: 20_000 }, (_, index) => `"${token(String(index))}",`);
    const [apart, together] = [await measure(tokens.join("\n")), await measure(tokens.join(" "))];
    expect(together.findings).toHaveLength(5000);
    expect(together.cpu).toBeLessThan(2 * apart.cpu);
  }, 60_000);

  test("is searched by a rule of the repository's that a backtracking engine would never finish", async () => {
    const policy = new Map([[".gitleaks.toml", "[[rules]]\nid = 'acme'\nregex = '(?:a+)+-\\pL[0-9]{6}'\n"]]);
    const { findings, unscanned } = await measure(
      `aa-é493817\n${"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa ".repeat(25_000)}`,
      policy,
    );
    expect({ findings, unscanned }).toMatchObject({ findings: [{ line: 1 }], unscanned: [] });
  }, 60_000);
});

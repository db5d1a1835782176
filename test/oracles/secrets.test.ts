import { createHash, generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { changedFile } from "../../src/core/change.js";
import { runOracles } from "../../src/oracles/scan.js";
import { scratchDir } from "../support/scratch.js";
import { describeWith, toolPath } from "../tools.js";
import { judge, noGitleaks, noise, scrub, token } from "./support.js";

const leak = `const client = connect("${token()}");\n`;
const base64 = (text) => Buffer.from(text).toString("base64");
const allow = "gitleaks" + ":allow";
const pem = () =>
  generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs1", format: "pem" });

function behavesAsAScanner(scanner, env) {
  const run = (base, commits, policy = {}) => judge(base, commits, { env, policy });

  test("a token blocks at its line, and nothing that is reported holds it", async () => {
    const result = await run({ "a.js": "one();\ntwo();\n" }, [{ "a.js": `one();\n${leak}two();\n` }]);
    expect(result).toMatchObject({ scanner, blocks: ["a.js:2"], unscanned: [] });
    expect(JSON.stringify(result)).not.toContain(token().slice(4));
    expect(result.redact(leak)).toBe('const client = connect("[redacted]");\n');
  });

  test("a token that a later commit removes still blocks, as does one in a commit message", async () => {
    const result = await run({}, [{ "a.js": leak }, [{ "a.js": "connect();\n" }, `Drop ${token("two")} too`]]);
    expect(result.blocks).toEqual([":0", "a.js:0"]);
    expect(result.findings[1].detail).toMatch(/a later commit removed it.*rotate it/);
  });

  test("a token that moves between commits and files is one finding with one id", async () => {
    const first = await run({}, [{ "b.js": leak }]);
    const moved = await run({}, [{ "a.js": leak }, { "a.js": null, "b.js": `\n\n${leak}` }]);
    expect(moved.blocks).toEqual(["b.js:3"]);
    expect(moved.findings[0].id).toBe(first.findings[0].id);
  });

  test("a change cannot silence the scan with a config, an ignore list, a file name or an encoding", async () => {
    const hidden = {
      "a.js": leak,
      "gitleaks.toml.js": leak,
      "jquery-extra.js": leak,
      "logo.png": leak,
      "node_modules/x/index.js": leak,
      "once.txt": `${base64(token())}\n`,
      "package-lock.json": `"${token()}"\n`,
      "pdf.sh": `%PDF-1.4\n${leak}`,
      "twice.txt": `${base64(base64(token()))}\n`,
    };
    const silencers = {
      ".gitleaks.toml": "[allowlist]\npaths = ['.*']\n",
      ".gitleaksignore": "a.js:github-pat:1\n0.text:github-pat:2\n",
      ".secretlintignore": "*\n",
    };
    const result = await run({}, [{ ...hidden, ...silencers }]);
    expect(result.blocks.map((place) => place.split(":")[0])).toEqual(Object.keys(hidden));
    expect(result.redact(hidden["once.txt"] + hidden["twice.txt"])).toBe("[redacted]\n[redacted]\n");
  });

  test("an allow comment that the change adds asks for a sign-off, and does not cover a second copy", async () => {
    const excused = `${leak.trim()} // ${allow}\n`;
    const result = await run({}, [{ "a.js": leak }, { "a.js": excused }]);
    expect(result).toMatchObject({ findings: [], unscanned: [expect.stringMatching(/^a.js:1 .*allow comment/)] });
    expect((await run({}, [{ "a.js": excused + leak }])).blocks).toEqual(["a.js:2"]);
  });

  test("the default branch's allowlist and ignore list hold, for default-skipped names too", async () => {
    const policy = {
      ".gitleaks.toml": `\ufeff[allowlist]\r\npaths = ['(?i)^SEEDS/', 'gitleaks.toml']\r\nregexes = ['${noise("two", 9)}']\r\n`,
      ".gitleaksignore": "# known\r\nknown.js:github-pat:1\r\n",
    };
    const files = { "seeds/a.svg": leak, "known.js": leak, "b.js": `"${token("two")}"\n`, "gitleaks.toml.js": leak };
    expect(await run({}, [files], policy)).toMatchObject({ blocks: ["gitleaks.toml.js:1"], unscanned: [] });
  });

  test("a config that is broken, or extends a file, is said and the default rules still apply", async () => {
    for (const config of ["[[[", "[extend]\npath = '0.text'\n"]) {
      const result = await run({}, [{ "a.js": leak }], { ".gitleaks.toml": config });
      expect(result).toMatchObject({ blocks: ["a.js:1"], unscanned: [expect.stringContaining(".gitleaks.toml")] });
    }
  });

  test("reformatting or deleting a secret of the base does not block, and it is still redacted", async () => {
    const gone = `use("${token("two")}");\n`;
    const result = await run({ "a.js": leak + gone }, [{ "a.js": leak.replaceAll('"', "'") }]);
    expect(result.findings).toEqual([]);
    expect(result.redact(leak + gone)).not.toContain("ghp_");
  });

  test("a private key blocks in source, does not in tests, and is redacted line by line", async () => {
    const [real, sample] = [pem(), pem()];
    const result = await run({}, [{ "deploy/id": real.replaceAll("\n", "\r\n"), "test/tls.key": sample }]);
    expect(result).toMatchObject({ blocks: ["deploy/id:1"], advice: ["test/tls.key:1"] });
    const body = real.split("\n").slice(1, -3);
    expect(result.redact(body.map((line) => `+${line}`).join("\n"))).toBe(body.map(() => "+[redacted]").join("\n"));
  });

  test("replacing the body of a key blocks although its first and last lines stay", async () => {
    expect((await run({ "id.pem": pem() }, [{ "id.pem": pem() }])).blocks).toEqual(["id.pem:1"]);
  });

  test("placeholders, local databases and chance matches in an embedded image are not secrets", async () => {
    const files = {
      "a.js": `connect("ghp${"_" + "x".repeat(36)}");\n`,
      "compose.yml": `url: postgres:/${"/app:Zq8rT2mPx9"}@db:5432/app\n`,
      "a.css": `url(data:image/png;base64,${noise("a", 70)}/AKI${"AQ3EGRW7YHN5KD2MZ"}/${noise("b", 70)})\n`,
    };
    expect((await run({}, [files])).blocks).toEqual([]);
  });

  test("the other oracles' findings are redacted, and lose a suggestion that would repeat the secret", async () => {
    const result = await run({}, [{ "a.test.js": `it.only("${"a".repeat(270)} ${token()}", () => {});\n` }]);
    expect(result.blocks).toHaveLength(2);
    expect(JSON.stringify(result.findings)).not.toContain("ghp_");
  });
}

describe("secretlint", () => {
  behavesAsAScanner("secretlint", noGitleaks());

  test("a disabling comment far above does not hide a token", async () => {
    const result = await judge({}, [{ "a.js": `// secretlint${"-disable"}\n\n${leak}` }]);
    expect(result.blocks).toEqual(["a.js:3"]);
  });

  test("an AWS secret key is redacted to its last character", async () => {
    const secret = noise("aws", 40);
    const result = await judge({}, [{ ".env": `AWS_SECRET_ACCESS_KEY=${secret}\n` }]);
    expect(result.redact(`key ${secret}`)).toBe("key [redacted]");
  });
});

describeWith("gitleaks")("gitleaks", () => {
  const env = { GITLEAKS_PATH: toolPath("gitleaks") };
  behavesAsAScanner("gitleaks", env);

  test("a guessed key blocks in source, is advice in tests, docs and vendored code, and is ignored in a lock file", async () => {
    const line = (seed) => `api_key = "${noise(seed, 32)}"\n`;
    const paths = ["src/a.rb", "test/a.rb", "README.md", "vendor/a.rb", "a.min.js", "yarn.lock"];
    const result = await judge({}, [Object.fromEntries(paths.map((path) => [path, line(path)]))], { env });
    expect(result).toMatchObject({
      blocks: ["src/a.rb:1"],
      advice: ["a.min.js:1", "README.md:1", "test/a.rb:1", "vendor/a.rb:1"],
    });
  });

  test("checksums, names and code that handles keys are neither reported nor redacted", async () => {
    const armour = (word) => `"-----${word} PRIVATE ${"KEY"}-----"`;
    const text = [
      `TOKENIZER_SHA256="${createHash("sha256").digest("hex")}"`,
      `key = "float32${"-slice"}"`,
      `pem = [${armour("BEGIN")}, wrap(encode(exported, "base64"), columns).join(newline).trimEnd(), ${armour("END")}]`,
    ].join("\n");
    const result = await judge({}, [{ "a.rb": text }], { env });
    expect(result.findings).toEqual([]);
    expect(result.redact(text)).toBe(text);
  });

  test("the default branch's own rules apply, on the paths that they name", async () => {
    const config = "[[rules]]\nid = 'acme'\nregex = 'acme-[0-9]{6}'\npath = '^src/'\n";
    const files = { "src/a.txt": "acme-123456\n", "lib/a.txt": "acme-654321\n" };
    const result = await judge({}, [files], { env, policy: { ".gitleaks.toml": config } });
    expect(result).toMatchObject({ blocks: ["src/a.txt:1"], unscanned: [] });
  });
});

describe("what cannot be scanned", () => {
  test.each([
    ["exits with an error", "exit 1", "it ended with code 1"],
    ["prints no report", "exit 0", "its report could not be read"],
    ["prints a broken report", `echo '[{"Secret": ${token()}'`, "its report could not be read"],
    ["is killed", "kill -9 $$", "it ended with SIGKILL"],
  ])("a gitleaks that %s is never clean, and leaves no file", async (_, script, cause) => {
    const dir = scratchDir();
    writeFileSync(join(dir, "gitleaks"), `#!/bin/sh\npwd > ${dir}/cwd\n${script}\n`, { mode: 0o755 });
    const result = await judge({}, [{ "a.js": leak }], { env: { ...noGitleaks(), PATH: dir } });
    expect(result).toMatchObject({
      scanner: "secretlint",
      blocks: ["a.js:1"],
      unscanned: [`gitleaks failed: ${cause}`],
    });
    expect(existsSync(readFileSync(join(dir, "cwd"), "utf8").trim())).toBe(false);
  });

  test("a GITLEAKS_PATH that names nothing is said", async () => {
    const result = await judge({}, [{ "a.txt": "a\n" }], { env: { GITLEAKS_PATH: "/no/gitleaks" } });
    expect(result.unscanned).toEqual([expect.stringContaining("/no/gitleaks")]);
  });

  test("a NUL byte makes a source file unscanned, but not an image", async () => {
    const result = await judge({}, [{ "a.js": `\0${leak}`, "a.png": "\0PNG" }]);
    expect(result.unscanned).toEqual(["a.js is named like text but holds binary data"]);
  });

  test("a file that is too large is unscanned, unless it is being deleted", async () => {
    const files = ["added", "removed"].map((status) =>
      changedFile({ path: status, status, hunks: [], opaque: "too-large" }),
    );
    const change = { files, commits: [], steps: [], gaps: [] };
    const { unscanned } = await runOracles({ change, policy: new Map(), reports: [], env: noGitleaks() });
    expect(unscanned).toEqual(["added is too large"]);
  });
});

test("scrub redacts a log and leaves the rest of it alone", async () => {
  expect(await scrub(`ok\r\nAuthorization: ${token()}\r\ndone`)).toBe("ok\r\nAuthorization: [redacted]\r\ndone");
});

test("secretlint leaves no performance marks, which would slow every later scan", async () => {
  const { secretlint } = await import("../../src/oracles/secrets/secretlint.js");
  const { plainSnippet } = await import("../../src/oracles/secrets/snippets.js");
  const before = performance.getEntriesByType("mark").length;
  await secretlint([plainSnippet("nothing here")]);
  expect(performance.getEntriesByType("mark")).toHaveLength(before);
});

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { create } from "tar";
import { ConvergeError } from "../../src/core/errors.js";
import { findGitleaks, installGitleaks } from "../../src/oracles/secrets/install.js";
import { serve } from "../support/http.js";
import { scratchDir } from "../support/scratch.js";

const cwd = scratchDir();
writeFileSync(join(cwd, "gitleaks"), "#!/bin/sh\necho installed\n");
create({ cwd, file: join(cwd, "release.tgz"), gzip: true, sync: true }, ["gitleaks"]);
const archive = readFileSync(join(cwd, "release.tgz"));
const sha256 = createHash("sha256").update(archive).digest("hex");

test("the release is installed where the scanner looks, and only once", async () => {
  let requests = 0;
  const { url } = await serve(() => (requests++, { body: archive }));
  const env = { RUNNER_TOOL_CACHE: scratchDir() };
  const path = await installGitleaks(env, { url, sha256 });
  expect(execFileSync(path, { encoding: "utf8" })).toBe("installed\n");
  expect(findGitleaks(env)).toBe(path);
  expect(await installGitleaks(env, { url, sha256 })).toBe(path);
  expect(requests).toBe(1);
});

test.each([
  [{ body: "something else" }, /pinned checksum/],
  [{ status: 503 }, /answered 503/],
  [{ drop: true }, /Could not install/],
])("the answer %j installs nothing and is not retried", async (reply, cause) => {
  let requests = 0;
  const { url } = await serve(() => (requests++, reply));
  const env = { RUNNER_TOOL_CACHE: scratchDir() };
  const error = await installGitleaks(env, { url, sha256 }).catch((error) => error);
  expect(error).toBeInstanceOf(ConvergeError);
  expect(error.message).toMatch(cause);
  expect([requests, readdirSync(env.RUNNER_TOOL_CACHE)]).toEqual([1, []]);
});

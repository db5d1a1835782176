import { createPrivateKey, randomUUID } from "node:crypto";
import { existsSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { getPrivateKey } from "@probot/get-private-key";
import { z } from "zod";
import { ConvergeError, messageOf } from "../core/errors.js";
import { writeLimits } from "../github/pacing.js";

const whole = (least: number, most: number, error: string) =>
  z
    .string({ error })
    .transform((text) => Number(text.replace(/[_,]/g, "")))
    .pipe(z.int({ error }).min(least, { error }).max(most, { error }));

const oneOf = <const T extends string>(...values: [T, ...T[]]) =>
  z
    .string()
    .toLowerCase()
    .pipe(z.enum(values, { error: `must be one of: ${values.join(", ")}.` }));

const writeLimit = whole(10, 100_000, "must be a whole number of writes, from 10 to 100000.");
const seconds = whole(0, 3600, "must be a whole number of seconds, up to 3600.");
const webUrl = (error: string) => z.url({ protocol: /^https?$/, error });
const matching = (pattern: RegExp, error: string) => z.string().regex(pattern, { error });

/** All that can be checked before the App is registered. */
const Variables = z.object({
  HOST: z.string().default("localhost"),
  PORT: whole(1, 65_535, "must be a port number, from 1 to 65535.").default(3000),
  WEBHOOK_PATH: z.string().startsWith("/", { error: "must start with /." }).default("/api/github/webhooks"),
  WEBHOOK_PROXY_URL: webUrl("must be the URL of a smee.io channel.").optional(),
  CONVERGE_PUBLIC_URL: webUrl("must look like https://converge.example.com.").optional(),
  GH_ORG: matching(/^[\w.-]+$/, "must be an organisation's name alone, such as acme.").optional(),
  GHE_HOST: matching(/^[^\s/]+$/, "must be a host name alone, such as github.example.com.").optional(),
  GHE_PROTOCOL: oneOf("https", "http").default("https"),
  REDIS_URL: z
    .url({ protocol: /^rediss?$/, error: "must look like redis://host:6379, or rediss:// for TLS." })
    .optional(),
  LOG_LEVEL: oneOf("trace", "debug", "info", "warn", "error", "fatal").default("info"),
  CONVERGE_DAILY_TOKENS: whole(0, Number.MAX_SAFE_INTEGER, "must be a whole number of tokens.").default(10_000_000),
  CONVERGE_DRAIN_SECONDS: seconds.default(20),
  CONVERGE_POLL_SECONDS: seconds.default(0),
  CONVERGE_WRITES_PER_MINUTE: writeLimit.default(writeLimits.minute),
  CONVERGE_WRITES_PER_HOUR: writeLimit.default(writeLimits.hour),
  CONVERGE_REQUIRE_OWNER_CONFIG: z.stringbool({ error: "must be true or false." }).default(false),
});

const Registered = Variables.extend({
  APP_ID: whole(1, Number.MAX_SAFE_INTEGER, "must be the number shown as App ID in the App's settings."),
  WEBHOOK_SECRET: z
    .string({
      error:
        "is not set, so anyone could send events. Set it to the webhook secret in the App's settings. For an App with no webhook, set CONVERGE_POLL_SECONDS=10 instead.",
    })
    .refine((secret) => secret !== "development", {
      error: 'is "development", which everyone knows. Put a long random value here and in the App\'s settings.',
    }),
});

function read<T>(schema: z.ZodType<T>, env: NodeJS.ProcessEnv): T {
  const result = schema.safeParse(env);
  if (result.success) return result.data;
  throw new ConvergeError(result.error.issues.map(({ path, message }) => `${String(path[0])} ${message}`).join(" "));
}

export type Setup = ReturnType<typeof setupFrom>;

/** The settings other than the App's credentials. */
export function setupFrom(env: NodeJS.ProcessEnv) {
  const variables = read(Variables, env);
  const enterpriseUrl = variables.GHE_HOST && `${variables.GHE_PROTOCOL}://${variables.GHE_HOST}`;
  return {
    env,
    host: variables.HOST,
    port: variables.PORT,
    webhookPath: variables.WEBHOOK_PATH,
    relayUrl: variables.WEBHOOK_PROXY_URL,
    publicUrl: variables.CONVERGE_PUBLIC_URL,
    organisation: variables.GH_ORG,
    enterpriseUrl,
    baseUrl: enterpriseUrl ? `${enterpriseUrl}/api/v3` : "https://api.github.com",
    redisUrl: variables.REDIS_URL,
    logLevel: variables.LOG_LEVEL,
    dailyTokens: variables.CONVERGE_DAILY_TOKENS,
    drainSeconds: variables.CONVERGE_DRAIN_SECONDS,
    pollSeconds: variables.CONVERGE_POLL_SECONDS,
    writeLimits: { minute: variables.CONVERGE_WRITES_PER_MINUTE, hour: variables.CONVERGE_WRITES_PER_HOUR },
    requireOwnerConfig: variables.CONVERGE_REQUIRE_OWNER_CONFIG,
  };
}

export type AppSettings = ReturnType<typeof appSettingsFrom>;

export function appSettingsFrom(env: NodeJS.ProcessEnv) {
  const setup = setupFrom(env);
  // An App that only polls has no secret. With one that nobody knows, it refuses every delivery.
  const onlyPolls = setup.pollSeconds > 0 && !setup.relayUrl;
  const variables = read(Registered, { WEBHOOK_SECRET: onlyPolls ? randomUUID() : undefined, ...env });
  return { ...setup, appId: variables.APP_ID, privateKey: privateKeyFrom(env), secret: variables.WEBHOOK_SECRET };
}

function privateKeyFrom(env: NodeJS.ProcessEnv): string {
  try {
    return createPrivateKey(getPrivateKey({ env }) ?? "")
      .export({ type: "pkcs8", format: "pem" })
      .toString();
  } catch {
    const name = ["PRIVATE_KEY", "PRIVATE_KEY_PATH"].find((name) => env[name]);
    throw new ConvergeError(
      `${name ? `${name} does not give a readable private key` : "The App's private key is missing"}. Generate one in the App's settings, then set PRIVATE_KEY to the whole text of the .pem file, or PRIVATE_KEY_PATH to its path.`,
    );
  }
}

export function listenFailure(error: unknown, { host, port }: { host: string; port: number }): unknown {
  const { code } = error as NodeJS.ErrnoException;
  if (!code) return error;
  const cause = code === "EADDRINUSE" ? "the port is in use" : code;
  return new ConvergeError(`Could not listen on ${host}:${port}: ${cause}. Set PORT or HOST to another value.`);
}

const savedText = () => (existsSync(".env") ? new TextDecoder().decode(readFileSync(".env")) : "");

/** The environment wins over `.env`, and a blank value is unset. */
export function withDotEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const all = [...Object.entries(parseEnv(savedText())), ...Object.entries(env)];
  const entries = all.map(([name, value]) => [name, value?.trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value)) as NodeJS.ProcessEnv;
}

/** Sets these variables in `.env` and keeps every other line. Only its owner can read the file afterwards. */
export function saveDotEnv(values: Record<string, string>): void {
  let text = savedText();
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  for (const [name, value] of Object.entries(values)) {
    const line = `${name}=${/^[\w+/=:.-]*$/.test(value) ? value : `'${value}'`}`;
    const assignment = new RegExp(`^[ \\t]*(export +)?${name}[ \\t]*=.*`, "gm");
    if (assignment.test(text)) text = text.replace(assignment, () => line);
    else text += (text === "" || text.endsWith("\n") ? "" : newline) + line + newline;
  }

  const path = existsSync(".env") ? realpathSync(".env") : ".env";
  const draft = `${path}.${randomUUID()}`;
  try {
    writeFileSync(draft, text, { mode: 0o600 });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new ConvergeError(`Could not write .env (${messageOf(error)}). Make it and its folder writable.`);
  }
}

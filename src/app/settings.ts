import { createPrivateKey } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { getPrivateKey } from "@probot/get-private-key";
import { z } from "zod";
import { ConvergeError } from "../core/errors.js";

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

const Address = z.object({
  HOST: z.string().default("localhost"),
  PORT: whole(1, 65_535, "must be a port number, from 1 to 65535.").default(3000),
});

const Variables = Address.extend({
  APP_ID: whole(1, Number.MAX_SAFE_INTEGER, "must be the number shown as App ID in the App's settings."),
  WEBHOOK_SECRET: z
    .string({ error: "is not set, so anyone could send events. Set it to the webhook secret in the App's settings." })
    .refine((secret) => secret !== "development", {
      error: 'is "development", which everyone knows. Put a long random value here and in the App\'s settings.',
    }),
  WEBHOOK_PATH: z.string().startsWith("/", { error: "must start with /." }).default("/api/github/webhooks"),
  WEBHOOK_PROXY_URL: z.url({ error: "must be the URL of a smee.io channel." }).optional(),
  GHE_HOST: z
    .string()
    .regex(/^[^\s/]+$/, { error: "must be a host name alone, such as github.example.com." })
    .optional(),
  GHE_PROTOCOL: oneOf("https", "http").default("https"),
  REDIS_URL: z
    .url({ protocol: /^rediss?$/, error: "must look like redis://host:6379, or rediss:// for TLS." })
    .optional(),
  LOG_LEVEL: oneOf("trace", "debug", "info", "warn", "error", "fatal").default("info"),
  CONVERGE_DAILY_TOKENS: whole(0, Number.MAX_SAFE_INTEGER, "must be a whole number of tokens.").default(10_000_000),
  CONVERGE_DRAIN_SECONDS: whole(0, 3600, "must be a whole number of seconds, up to 3600.").default(20),
});

/** The environment wins over `.env`, and a blank value is unset. */
export function withDotEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const saved = existsSync(".env") ? parseEnv(new TextDecoder().decode(readFileSync(".env"))) : {};
  const entries = [...Object.entries(saved), ...Object.entries(env)].map(([name, value]) => [name, value?.trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value)) as NodeJS.ProcessEnv;
}

function read<T>(schema: z.ZodType<T>, env: NodeJS.ProcessEnv): T {
  const result = schema.safeParse(env);
  if (result.success) return result.data;
  throw new ConvergeError(result.error.issues.map(({ path, message }) => `${String(path[0])} ${message}`).join(" "));
}

export function addressFrom(env: NodeJS.ProcessEnv): { host: string; port: number } {
  const { HOST: host, PORT: port } = read(Address, env);
  return { host, port };
}

export type Settings = ReturnType<typeof settingsFrom>;

export function settingsFrom(env: NodeJS.ProcessEnv) {
  const variables = read(Variables, env);
  return {
    env,
    ...addressFrom(env),
    appId: variables.APP_ID,
    privateKey: privateKeyFrom(env),
    secret: variables.WEBHOOK_SECRET,
    webhookPath: variables.WEBHOOK_PATH,
    webhookProxy: variables.WEBHOOK_PROXY_URL,
    baseUrl: variables.GHE_HOST && `${variables.GHE_PROTOCOL}://${variables.GHE_HOST}/api/v3`,
    redisUrl: variables.REDIS_URL,
    logLevel: variables.LOG_LEVEL,
    dailyTokens: variables.CONVERGE_DAILY_TOKENS,
    drainSeconds: variables.CONVERGE_DRAIN_SECONDS,
  };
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

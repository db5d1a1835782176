import { copyFileSync, existsSync } from "node:fs";
import { run } from "probot";
import { ConvergeError } from "../core/errors.js";
import { openLog, probotLog } from "./log.js";
import { addressFrom, listenFailure } from "./settings.js";

/** Serves Probot's registration page, which creates the App from app.yml and saves its credentials in `.env`. */
export async function register(env: NodeJS.ProcessEnv): Promise<void> {
  if (env.NODE_ENV === "production" || env.PRIVATE_KEY || env.PRIVATE_KEY_PATH) {
    throw new ConvergeError(
      "APP_ID is not set. Set it to the App ID in the App's settings. To register a new App, start with no private key and outside production.",
    );
  }
  const { host, port } = addressFrom(env);
  // Without a manifest here, Probot would register a public App with no permissions.
  if (!existsSync("app.yml")) copyFileSync(new URL("../app.yml", import.meta.url), "app.yml");
  // `.env` will hold the private key.
  process.umask(0o077);

  await run(() => {}, { env: { HOST: host, PORT: String(port) }, log: probotLog(openLog("warn")) }).catch(
    (error: unknown) => {
      throw listenFailure(error, { host, port });
    },
  );
  const relay = process.env.WEBHOOK_PROXY_URL;
  const route = relay
    ? `Webhooks will pass through ${relay}, where anyone with that address can read them.\nThat suits a trial. For real use, give the App a public address of its own.`
    : "GitHub must be able to reach this server, so open the page at its public address.";
  console.log(`Converge is not registered as a GitHub App yet.

  1. Open http://${host}:${port} and choose "Register GitHub App".
     For an organisation's App, first restart with GH_ORG=<its name>.
  2. Name the App, and install it on your repositories. Its credentials are saved in .env.
  3. Stop this process and start it again. For the review panel, first add a model key to .env.
  4. In the branch's rules, require the status converge/gate from this App.

${route}`);
}

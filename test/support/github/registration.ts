import { randomUUID } from "node:crypto";
import { appKeys } from "./auth.js";
import { found } from "./errors.js";

const html = (status, body) => ({ status, headers: { "content-type": "text/html; charset=utf-8" }, body });
const form = (action, label) => html(200, `<form method="post" action="${action}"><button>${label}</button></form>`);

const PRIVATE_HOST = /^(localhost|\[::1\]|(0|10|127|192\.168)\.[\d.]+)$/;

/** The permission that each event needs. */
const NEEDS = {
  check_run: "checks",
  check_suite: "checks",
  issue_comment: "issues",
  merge_group: "merge_queues",
  push: "contents",
  status: "statuses",
  workflow_run: "actions",
};

/** Why GitHub refuses a manifest. The rules on webhooks are from users' reports. */
function faultOf({ url, hook_attributes: hook, default_events: events = [], default_permissions: permissions = {} }) {
  if (!url || (hook && !hook.url)) return `"url" wasn't supplied.`;
  if (events.length && !hook) return "Hook url cannot be blank";
  const host = hook && new URL(hook.url).hostname;
  if (PRIVATE_HOST.test(host))
    return `Hook url is not supported because it isn't reachable over the public Internet (${host})`;
  const unsupported = events.filter((event) => !permissions[NEEDS[event] ?? "pull_requests"]);
  return unsupported.length ? `Default events are not supported by permissions: ${unsupported}` : undefined;
}

/** The pages through which a person creates the App from a manifest and installs it. Nothing for any other request. */
export function webPage(state, method, { pathname, searchParams }, text) {
  const { app } = state;
  const route = `${method} ${pathname}`;
  const creating = /^POST (?:\/organizations\/([^/]+))?\/settings\/apps\/new$/.exec(route);
  if (creating) {
    const manifest = JSON.parse(new URLSearchParams(text).get("manifest"));
    const fault = faultOf(manifest);
    if (fault) return html(422, `Invalid GitHub App configuration: ${fault}`);
    state.registration = { manifest, organisation: creating[1], state: searchParams.get("state") };
    return form("/settings/apps", "Create GitHub App");
  }
  if (route === "POST /settings/apps" && state.registration) {
    const { manifest, state: given } = state.registration;
    const code = (state.registration.code = randomUUID());
    const webhookSecret = manifest.hook_attributes ? randomUUID() : null;
    Object.assign(app, { permissions: manifest.default_permissions, webhookSecret, awaitsInstallation: true });
    const query = new URLSearchParams({ code, ...(given && { state: given }) });
    return { status: 302, headers: { location: `${manifest.redirect_url}?${query}` } };
  }
  if (pathname !== `/apps/${app.slug}/installations/new`) return undefined;
  if (method === "GET") return form(pathname, "Install");
  app.awaitsInstallation = false;
  return html(200, `${app.name} was installed.`);
}

/** A code works once. */
export function convertManifest(state, code) {
  found(code === state.registration?.code);
  state.registration.code = undefined;
  const { id, slug, name, permissions, webhookSecret } = state.app;
  return {
    ...{ id, slug, name, permissions, events: state.registration.manifest.default_events ?? [] },
    ...{ html_url: `${state.url}/apps/${slug}`, client_id: "local-client", client_secret: randomUUID() },
    ...{ pem: appKeys().privateKey, webhook_secret: webhookSecret },
  };
}

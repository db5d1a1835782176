import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "../http.js";
import { authenticate } from "./auth.js";
import { ApiError } from "./errors.js";
import { prepareGraphql } from "./graphql/index.js";
import { webPage } from "./registration.js";
import { prepareRest } from "./rest/index.js";

export async function startServer(state) {
  const requests = [];
  const hooks = { before: new Set(), after: new Set() };

  async function intercepted(moment, request, reply?) {
    for (const hook of [...hooks[moment]]) {
      const replacement = await hook(request, reply);
      // A hook may be there only to change the state, and return whatever the driver gave it.
      if (replacement?.drop || Number.isInteger(replacement?.status)) return replacement;
    }
  }

  function attempt(perform, violate) {
    try {
      return perform();
    } catch (error) {
      if (error instanceof ApiError)
        return {
          status: error.status,
          body: { message: error.message, errors: error.errors, status: String(error.status) },
        };
      violate(`the local GitHub failed: ${error.stack}`);
      throw error;
    }
  }

  const server = await serve(async ({ method, url: target, headers }, text) => {
    const url = new URL(target, state.url);
    const page = webPage(state, method, url, text);
    if (page) return page;
    const path = url.pathname.replace(/^\/api\/v3(?=\/(?!graphql$))|^\/api(?=\/graphql$)/, "");
    const violate = (problem) => void state.violations.push(`${method} ${path}: ${problem}`);
    const auth = authenticate(state, headers.authorization);
    const body = text ? attempt(() => JSON.parse(text), violate) : undefined;
    const request = {
      method,
      path,
      enterprise: path !== url.pathname,
      query: Object.fromEntries(url.searchParams),
      body,
      accept: headers.accept,
      actor: auth.login,
    };

    const prepare = method === "POST" && path === "/graphql" ? prepareGraphql : prepareRest;
    const { perform, ...kind } = state.downloads.has(path)
      ? { operation: "download", write: false, perform: state.downloads.get(path) }
      : prepare(state, auth, { ...request, url }, violate);
    requests.push(Object.assign(request, kind, { at: Date.now() }));

    // Half each way, so that an answer can be stale by the time it arrives.
    const travel = () => state.settings.latency && sleep(state.settings.latency / 2);
    await travel();
    let reply = await intercepted("before", request);
    if (!reply) {
      reply = attempt(perform, violate);
      reply = (await intercepted("after", request, reply)) ?? reply;
    }
    request.status = reply.drop ? 0 : (reply.status ?? 200);
    await travel();
    return reply;
  });

  /** `hook(request)` may be async and may return a reply to send instead. Gives a function that removes it. */
  function intercept(hook, { after = false } = {}) {
    const set = after ? hooks.after : hooks.before;
    set.add(hook);
    return () => void set.delete(hook);
  }

  /** Answers the next `times` requests that match (an operation's name, or a predicate) with `reply`. */
  function fail(match, reply, { times = 1, after = false } = {}) {
    const matches = typeof match === "function" ? match : ({ operation }) => operation === match;
    return intercept((request) => (matches(request) && times-- > 0 ? reply : undefined), { after });
  }

  state.url = server.url;
  return { ...server, requests, intercept, fail };
}

import { issueToken } from "../auth.js";
import { ApiError, forbidden, found } from "../errors.js";
import { convertManifest } from "../registration.js";
import { created, page } from "./replies.js";
import * as shapes from "./shapes.js";

function createToken({ state, params }) {
  found(params.installation_id === state.app.installationId && !state.app.awaitsInstallation);
  return created({
    token: issueToken(state, "app"),
    expires_at: new Date(Date.now() + 3_600_000).toISOString(),
    permissions: state.app.permissions,
    repository_selection: "selected",
  });
}

function getUser({ state, auth }) {
  if (auth.kind === "anonymous") throw new ApiError(401, "Requires authentication");
  if (auth.kind !== "user") throw forbidden();
  return { body: shapes.user(state, auth.login) };
}

function listRepositories(call) {
  if (!["installation", "actions"].includes(call.auth.kind))
    throw forbidden("You must authenticate with an installation access token in order to list repositories.");
  return page(call, [call.state], shapes.repository, "repositories");
}

export const apps = {
  "apps/create-from-manifest": ["metadata:read", ({ state, params }) => created(convertManifest(state, params.code))],
  "apps/get-authenticated": ["jwt", ({ state }) => ({ body: shapes.app(state.app) })],
  "apps/list-installations": [
    "jwt",
    (call) => page(call, call.state.app.awaitsInstallation ? [] : [call.state], shapes.installation),
  ],
  "apps/get-repo-installation": ["jwt", ({ state }) => ({ body: shapes.installation(state) })],
  "apps/create-installation-access-token": ["jwt", createToken],
  "apps/list-repos-accessible-to-installation": ["metadata:read", listRepositories],
  "users/get-authenticated": ["metadata:read", getUser],
};

import { page } from "./replies.js";
import * as shapes from "./shapes.js";

function listActivities(call) {
  const { state, params } = call;
  const ofRef = state.activity.filter(({ ref }) => `refs/heads/${ref}` === params.ref).reverse();
  return page(call, ofRef, ({ actor, ...rest }) => ({ ...rest, actor: shapes.user(state, actor) }));
}

export const activity = { "repos/list-activities": ["contents:read", listActivities] };

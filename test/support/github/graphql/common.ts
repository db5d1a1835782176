import { authorize } from "../auth.js";
import { account } from "../state.js";

/** A field that needs a permission: without it the field is null and the response carries an error. */
export const guarded = (context, need, resolve) => (args) => {
  authorize(context, need);
  return resolve(args);
};

export function actor({ state }, login) {
  if (!login) return null;
  const { id, type } = account(state, login);
  return {
    __typename: type,
    id: `user_${id}`,
    databaseId: id,
    login: login.replace(/\[bot\]$/, ""),
    url: `${state.url}/${login}`,
  };
}

/** For fields typed User, where a bot keeps its suffix. */
export const user = (context, login) => (login ? { ...actor(context, login), __typename: "User", login } : null);

export const identified = (type, id) => ({
  __typename: type,
  id: `${type}_${id}`,
  databaseId: id,
  fullDatabaseId: String(id),
});
export const upper = (text) => text?.toUpperCase() ?? null;

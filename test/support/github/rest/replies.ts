import { ApiError } from "../errors.js";

export const created = (body) => ({ status: 201, body });

/** One page of `items`, with GitHub's Link header. Some lists come wrapped in an object under `key`. */
export function page({ params, url, pageSize = 30 }, items, shape = (item) => item, key?) {
  const size = params.per_page ? Math.min(params.per_page, 100) : pageSize;
  const current = params.page ?? 1;
  const last = Math.ceil(items.length / size);
  const relations = {
    ...(current < last && { next: current + 1, last }),
    ...(current > 1 && { prev: current - 1, first: 1 }),
  };
  const links = Object.entries(relations).map(([relation, number]) => {
    const target = new URL(url);
    target.searchParams.set("page", String(number));
    return `<${target}>; rel="${relation}"`;
  });
  const shown = items.slice((current - 1) * size, current * size).map((item) => shape(item));
  return {
    headers: links.length ? { link: links.join(", ") } : {},
    body: key ? { total_count: items.length, [key]: shown } : shown,
  };
}

/** GitHub serves archives and logs from a signed address that takes no token. */
export function download({ state }, body, type) {
  const path = `/_downloads/${state.nextId()}`;
  state.downloads.set(path, () => ({ body, headers: { "content-type": type } }));
  return { status: 302, headers: { location: state.url + path } };
}

export const media = (type, body) => ({
  body,
  headers: { "content-type": `application/vnd.github.${type}; charset=utf-8` },
});

/** The diff or patch media type, if the request asks for one. */
export function diffMedia({ state, format }, base, head) {
  if (format !== "diff" && format !== "patch") return undefined;
  const { files, text } = state.git.diff(base, head);
  const body = format === "diff" ? text : state.git.patches(base, head);
  const { diffFiles, diffLines } = state.limits;
  const exceeded =
    files.length > diffFiles ? `files (${diffFiles})` : body.split("\n").length > diffLines && `lines (${diffLines})`;
  if (!exceeded) return media(format, body);
  const errors = [{ resource: "PullRequest", field: "diff", code: "too_large" }];
  throw new ApiError(406, `Sorry, the diff exceeded the maximum number of ${exceeded}`, undefined, errors);
}

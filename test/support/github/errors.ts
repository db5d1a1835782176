/** An answer that GitHub gives on purpose: `status` for REST, `type` for GraphQL. */
export class ApiError extends Error {
  constructor(status, message, type?, errors?) {
    super(message);
    Object.assign(this, { status, type, errors });
  }
}

export const forbidden = (message = "Resource not accessible by integration") =>
  new ApiError(403, message, "FORBIDDEN");
export const unprocessable = (message, errors?) => new ApiError(422, message, "UNPROCESSABLE", errors);
export const invalid = (resource, field, message) =>
  unprocessable("Validation Failed", [{ resource, code: "custom", field, message }]);

export function found(value, message = "Not Found") {
  if (!value) throw new ApiError(404, message, "NOT_FOUND");
  return value;
}

/** Replies for `gh.intercept` and `gh.fail`. */
export const faults = {
  serverError: (status = 502) => ({ status, body: { message: "Server Error" } }),
  rateLimit: (status = 403, seconds = 1) => ({
    status,
    headers: { "retry-after": String(seconds) },
    body: { message: "You have exceeded a secondary rate limit. Please wait a few minutes before you try again." },
  }),
  drop: () => ({ drop: true }),
};

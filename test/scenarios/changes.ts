const lines = (...text) => `${text.join("\n")}\n`;

const session = (check, more = "") =>
  lines("export function isValid(session, now) {", "  if (!session) return false;", `  ${check}`, "}") + more;

export const sessionPath = "src/auth/session.js";

export const baseFiles = {
  "README.md": "# Widgets\n\nWidgets for evryone.\n",
  [sessionPath]: session("return true;"),
  "src/cart.js": lines("export const total = (items) => items.length;"),
};

export const typo = { "README.md": "# Widgets\n\nWidgets for everyone.\n" };

/** A sensitive path, so the panel sits. */
export const risky = { [sessionPath]: session("return session.expiresAt > now;") };
export const buggy = { [sessionPath]: session("return session.expiresAt < now;") };
export const stillBuggy = { [sessionPath]: session("return session.expiresAt < now;", "export const ttl = 60;\n") };

export const defect = {
  path: sessionPath,
  quote: "session.expiresAt < now",
  title: "Only expired sessions are accepted",
  failure: "With `expiresAt` an hour ago, `isValid` returns true, and a fresh session is refused.",
  suggestion: "  return session.expiresAt > now;",
};

export const token = ["ghp", "x7Kq2mVd9RtL4pZw8NcY3bHs6JfA1eGu5TiO"].join("_");
export const leak = { "src/client.js": `export const auth = "${token}";\n` };

export const workflowChange = { ".github/workflows/ci.yml": "on: push\njobs: {}\n" };

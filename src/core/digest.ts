import { createHash } from "node:crypto";

/** A hex name for plain data. Keep the default length where an author could gain from a collision. */
export const digest = (value: unknown, length = 32): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, length);

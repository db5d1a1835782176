// These files are written by anyone, so each part is checked for its shape as it is read.

export const asRecord = (value: unknown): Record<string, unknown> =>
  typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
export const entries = (value: unknown): [string, unknown][] => Object.entries(asRecord(value));
export const values = (value: unknown): unknown[] => Object.values(asRecord(value));
export const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
export const at = (value: unknown, keys: string): unknown =>
  keys.split(".").reduce((inner, key) => asRecord(inner)[key], value);
export const textAt = (value: unknown, keys: string): string | undefined => text(at(value, keys));

export const urlOf = (address: string): URL | undefined => (URL.canParse(address) ? new URL(address) : undefined);

/** The settings at these dotted keys. */
export const settingsAt = (data: unknown, keys: string): [string, unknown][] =>
  keys.split(/\s+/).map((key) => [key, at(data, key)]);

export const contentLines = (content: string): string[] =>
  content
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"));

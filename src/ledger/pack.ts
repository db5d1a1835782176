import { deflateRawSync, inflateRawSync } from "node:zlib";

/** Data as text that is safe inside an HTML comment. */
export const pack = (value: unknown): string => deflateRawSync(JSON.stringify(value)).toString("base64");

/** Undefined for anything that `pack` did not make. */
export function unpack(text: string): unknown {
  try {
    return JSON.parse(inflateRawSync(Buffer.from(text, "base64"), { maxOutputLength: 4_000_000 }).toString());
  } catch {
    return undefined;
  }
}

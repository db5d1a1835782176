import type { ChangedFile, Reader } from "../core/change.js";
import type { Overlay } from "../core/sandbox.js";
import { baseText } from "../oracles/texts.js";

/**
 * The overlay that puts these files back as they are at the merge base, or nothing if one is not plain text. It needs
 * no second checkout, so a shallow clone will do, and both versions run at the same path.
 */
export async function baseOverlay(files: ChangedFile[], reader: Reader): Promise<Overlay | undefined> {
  const edited = files.filter(({ status }) => status === "modified" || status === "renamed");
  const texts = await reader.read(
    edited.map(({ path }) => path),
    { utf8: true },
  );
  const overlay = new Map<string, string | null>(files.map(({ path }) => [path, null]));
  for (const file of files.filter(({ status }) => status !== "added")) {
    const head = file.status === "removed" ? "" : texts.get(file.path);
    const base = head === undefined || file.opaque || file.type || file.encoding ? undefined : baseText(file, head);
    if (base === undefined) return undefined;
    overlay.set(file.previousPath ?? file.path, base);
  }
  return overlay;
}

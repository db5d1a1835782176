const STATUS = { A: "added", D: "removed", M: "modified", R: "renamed", C: "copied", T: "changed" };

/** Reads `git diff --raw -z -p`: the raw records name the files without quoting, and the patches follow in order. */
export function parseDiff(output) {
  if (!output) return { text: "", files: [] };
  const boundary = output.indexOf("\0\0");
  const fields = output.slice(0, boundary).split("\0").reverse();
  const text = output.slice(boundary + 2);
  const sections = text.split(/(?<=\n)(?=diff --git )/).reverse();
  const files = [];
  while (fields.length) {
    const [, , before, after, [letter]] = fields.pop().split(" ");
    const previous = "RC".includes(letter) ? fields.pop() : undefined;
    // Git shows a change of type as a removal and an addition.
    const parts = letter === "T" ? [sections.pop(), sections.pop()] : [sections.pop()];
    const patch = parts.flatMap((part) => /\n(@@ .*)\n$/s.exec(part)?.[1] ?? []).join("\n");
    const additions = patch.split("\n+").length - 1;
    const deletions = patch.split("\n-").length - 1;
    files.push({
      sha: letter === "D" ? before : after,
      filename: fields.pop(),
      previous_filename: previous,
      status: STATUS[letter],
      additions,
      deletions,
      changes: additions + deletions,
      patch: patch || undefined,
    });
  }
  return { text, files };
}

export const hunks = (patch = "") =>
  [...patch.matchAll(/(?:^|\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)].map((match) => ({
    LEFT: { start: Number(match[1]), count: Number(match[2] ?? 1) },
    RIGHT: { start: Number(match[3]), count: Number(match[4] ?? 1) },
  }));

/** How far lines `first` to `last` moved under a patch with no context, or null if it touched them. */
export function shift(patch, first, last) {
  let moved = 0;
  for (const { LEFT, RIGHT } of hunks(patch)) {
    const above = LEFT.start + Math.max(LEFT.count, 1) <= first;
    if (above) moved += RIGHT.count - LEFT.count;
    else if (LEFT.start + (LEFT.count ? 0 : 1) <= last) return null;
  }
  return moved;
}

export const total = (files, key) => files.reduce((sum, file) => sum + file[key], 0);

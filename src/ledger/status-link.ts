import type { Status } from "../core/snapshot.js";

/**
 * What a status records for later runs, in the fragment of its link. Nobody can edit or delete a status, so this
 * outlives the summary.
 */
export interface StatusNote {
  /** Time alone may change the verdict. */
  waiting?: boolean;
  /** The first gate that needs a person. */
  asks?: string;
  /** CI has run on the pull request. */
  hadCi?: boolean;
  /** Its last result was a failure. */
  ciFailed?: boolean;
  /** Who holds it. */
  holds?: string[];
  /** When the newest hold was given. It makes a new hold write a new status, which is then later than any release. */
  heldAt?: number;
  /** The other pull requests that share the head. */
  siblings?: number[];
}

export function statusLink(
  url: string,
  { waiting, asks, hadCi, ciFailed, holds = [], heldAt, siblings = [] }: StatusNote,
): string {
  const parts = [
    siblings.length > 0 && `with-${siblings.join("-")}`,
    waiting && "waiting",
    asks && `asks=${asks}`,
    hadCi && "ci",
    ciFailed && "failed",
    ...holds.map((login) => `hold=${login}`),
    heldAt && `since=${heldAt}`,
  ].filter(Boolean);
  return parts.length > 0 ? `${url}#${parts.join("&")}` : url;
}

export function readStatusLink(link = ""): Required<Omit<StatusNote, "heldAt">> & { url: string } {
  const [url = "", fragment = ""] = link.split("#");
  const parts = new URLSearchParams(fragment);
  const shared = [...parts.keys()].find((name) => name.startsWith("with-"));
  return {
    url,
    waiting: parts.has("waiting"),
    asks: parts.get("asks") ?? "",
    hadCi: parts.has("ci"),
    ciFailed: parts.has("failed"),
    holds: parts.getAll("hold"),
    siblings: shared?.match(/\d+/g)?.map(Number) ?? [],
  };
}

/** Whether time alone may change it. */
export const isWaiting = ({ state, url }: Status): boolean => state === "error" || readStatusLink(url).waiting;

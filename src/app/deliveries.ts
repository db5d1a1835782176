import { z } from "zod";
import { hintsOf } from "../engine/events/hints.js";
import type { Job } from "./jobs.js";
import { progressOf } from "./progress.js";

const Installed = z.object({ action: z.string().optional(), installation: z.object({ id: z.int() }) });
const Located = Installed.extend({
  repository: z.object({ name: z.string(), owner: z.object({ login: z.string() }) }),
});

const grantsAccess = ["created", "added", "unsuspend", "new_permissions_accepted"];

/** Throws a ZodError for a payload that GitHub would not send. */
export function jobsOf(event: string, payload: unknown): Job[] {
  if (event === "installation" || event === "installation_repositories") {
    const { action = "", installation } = Installed.parse(payload);
    if (!grantsAccess.includes(action)) return [];
    return [{ subject: { kind: "installation", installation: installation.id }, reason: {} }];
  }

  const progress = progressOf(event, payload);
  return hintsOf(event, payload).map((hint): Job => {
    const { installation, repository } = Located.parse(payload);
    const place = { installation: installation.id, owner: repository.owner.login, repo: repository.name };
    // The owner's config is part of every repository's.
    if (hint.kind === "sweep" && place.repo === ".github") {
      return { subject: { kind: "installation", installation: installation.id, all: hint.all }, reason: {} };
    }
    if (hint.kind === "sweep") return { subject: { kind: "repository", all: hint.all, ...place }, reason: {} };
    const { head } = hint;
    return hint.kind === "head"
      ? { subject: { kind: "head", head: hint.head, ...place }, reason: { head, progress } }
      : { subject: { kind: "pull", number: hint.number, ...place }, reason: { head, queued: hint.queued, progress } };
  });
}

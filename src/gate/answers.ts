import { commandLinesIn } from "../core/command.js";
import type { Post, Thread } from "../core/snapshot.js";
import { isUntouched } from "../ledger/marks.js";

/** What shows nothing of its author's own: hidden comments, quoted lines, commands and blanks. */
const notOwnWords = /<!--[^]*?(?:-->|$(?![^]))|^[ \t]*(?:>|\/converge\b).*|&nbsp;|[\s\p{Cf}]/gimu;

/** A reply that asks Converge for a fix or an explanation leaves the finding open. */
const isAnswer = (post: Post): boolean =>
  isUntouched(post) &&
  // With a person's token, Converge's own replies have a writer for their author.
  !post.body.startsWith("<!-- converge:") &&
  commandLinesIn(post).every(({ name }) => name === "status") &&
  post.body.replace(notOwnWords, "") !== "";

/** The replies that answer a thread's finding, if their authors have write access. */
export const answersIn = (thread: Thread): Post[] => thread.comments.slice(1).filter(isAnswer);

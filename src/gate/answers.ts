import { commandLinesIn } from "../core/command.js";
import type { Post, Thread } from "../core/snapshot.js";
import { isUntouched } from "../ledger/marks.js";

/** What shows nothing of its author's own: hidden comments, quoted lines and commands. */
const notOwnWords = /<!--[^]*?(?:-->|$(?![^]))|^[ \t]*(?:>|\/converge\b).*/gimu;
/** These are no words, though they are written with letters: emoji, images and entities. */
const notWords = /:[\w+-]+:|\p{Extended_Pictographic}|!\[[^\][]*\]\([^()]*\)|<img\b[^<>]*>|&\w+;/giu;

/** A reply that asks Converge for a fix or an explanation leaves the finding open. */
const isAnswer = (post: Post): boolean =>
  isUntouched(post) &&
  // With a person's token, Converge's own replies have a writer for their author.
  !post.body.startsWith("<!-- converge:") &&
  commandLinesIn(post).every(({ name }) => name === "status") &&
  /\p{L}/u.test(post.body.replace(notOwnWords, "").replace(notWords, ""));

/** The replies that answer a thread's finding, if their authors have write access. */
export const answersIn = (thread: Thread): Post[] => thread.comments.slice(1).filter(isAnswer);

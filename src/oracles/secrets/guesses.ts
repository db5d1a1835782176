import { isCode } from "../languages.js";
import { surroundings, type Hit } from "./passages.js";
import { isGenerated, isSequence, isUuid, isWords, wordShare } from "./values.js";
import type { Weight } from "./weigh.js";

const assignment = /([\w.-]+(?: [\w.-]+){0,3})[\s"'`\]\\]*(?:value)?([:=>|?,]+)[\s"'`=\\]*$/;

const credential = /secret|passw|passphrase|pwd|pass\b|token(?!i[sz])|cred(s|ential)|(api|access|auth|private) ?key/;
const harmlessEnd =
  /(\b(sha|md|checksum|digest|fingerprint|thumbprint|commit|hash|etag|u?u?ids?|guid|name|ref|arn|type|version|address|contract|mint|prefix|path|header)|(pub|public|publishable|site|cache|idempotency|partition|sort|row|storage|object|routing|translation|message|project|gpg) ?key|(page|continuation|cancellation|public ?key) ?token)( \d+)?$/;
/** Publishable tokens, and the starts of SSH and age public keys, DER public keys and certificates, and PEM in base64. */
const publicValue =
  /^(pk[_.]|phc_|AAAA[BCE][23]|age1|MII\w{3}ANBgkq|MFkwEw|MCowBQ|MII[\w+/]{3}CC|LS0tLS1CRUdJTiB(DRVJU|QVUJM))/;
const encryptedName = /\b(encrypted|sealed|cipher ?text|hashed)/;
const encryptedValue = /(\bENC[[(]|\bEJ\[|\{cipher\}|\$ANSIBLE_VAULT|\bencrypted:(?=\w)|\bvault:v\d+:)\S*$/;
const madeUp = /\b(fake|dummy|mock|example|sample|placeholder|invalid|your|change ?(me|this)|replace)\b/;

/** `STRIPE_ApiKey` gives "stripe api key". */
const spelledOut = (name: string): string =>
  (name.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? []).join(" ").toLowerCase();

/** What a value that was matched for the name before it would weigh in source. */
export function weighGuess(hit: Hit): Weight {
  const { secret } = hit;
  const { before, after } = surroundings(hit);
  const [gap = "", label = "", operator] = assignment.exec(before.replace(/: ?&?str(ing)? ?=/i, " =")) ?? [];
  const name = spelledOut(label);
  if (isNoValue(hit, gap, after) || isCiphertext(hit, before + secret) || encryptedName.test(name)) return "noise";
  // A JWT is weighed by its claims.
  if (/^eyJ[\w-]+\.eyJ[\w-]+\.[\w-]{20}/.test(secret)) return "noise";
  if (harmlessEnd.test(name) && !name.endsWith("secret id")) return "noise";
  if (publicValue.test(secret) || (/\bpublic\b/.test(name) && !/secret|passw|private/.test(name))) return "sample";
  if (isWords(secret) && !isGenerated(secret)) return isPassphrase(name, secret) ? "doubt" : "noise";
  if (isSequence(secret) || madeUp.test(name) || isInlineTest(hit)) return "sample";

  // In a row of data, the field before a value is not its name.
  if (operator === "," && label.includes(" ")) return credential.test(name) && !isUuid(secret) ? "doubt" : "sample";
  if (!label || hit.byName || credential.test(name)) return /\btest\b/.test(name) ? "doubt" : "leak";
  if (!/key\b|keys\b|\b(auth|authorization|api|access)$/.test(name)) return "noise";
  // The id or the fingerprint of an OpenPGP key.
  if (/^(0x)?([\dA-F]{16}|[\dA-F]{40})$/.test(secret)) return "sample";
  if (isUuid(secret)) return name === "key" || operator === "," ? "sample" : "doubt";
  return name === "key" ? "doubt" : "leak";
}

/** A number, the key of the next entry, the next line's setting, or a name in code. */
function isNoValue({ secret, passage }: Hit, gap: string, after: string): boolean {
  if (/^-?0x[\da-f]{1,16}l?$/i.test(secret) || /^["']\s*(:|=>)/.test(after)) return true;
  if (gap.includes("\n") && /^[A-Z\d]+_\w+=/.test(secret)) return true;
  const isBareName = isCode(passage.path) && /\s$/.test(gap) && /^[a-z_][\w.]*$/i.test(secret);
  return (
    isBareName && /[A-Z_.]?[a-z]{3}/.test(secret) && wordShare(secret) >= 0.4 && !/\.(sh|bash)$/.test(passage.path)
  );
}

/** Words that a person chose as a password, unlike the name of a variable or of a stored secret. */
function isPassphrase(name: string, value: string): boolean {
  const isReference = /^[A-Z\d_]+$|\./.test(value) || (!/pass/.test(name) && /^[a-z\d_-]+$/.test(value));
  const words = spelledOut(value);
  return /passw|secret/.test(name) && !isReference && !madeUp.test(words) && !/\b(test|dev|local)\b/.test(words);
}

function isCiphertext({ secret, passage, last }: Hit, upToEnd: string): boolean {
  if (encryptedValue.test(upToEnd)) return true;
  if (!/^[a-z\d+/]{60,}=*$/i.test(secret)) return false;
  // How Sealed Secrets and AWS KMS start theirs. A hunk may not reach up to the parent key.
  if (secret.length >= 150 && /^(Ag[A-D]|AQ[IE]CAH)/.test(secret)) return true;
  const indent = (text = "") => text.search(/\S|$/);
  const own = indent(passage.lines[last]?.text);
  const above = passage.lines.slice(Math.max(0, last - 200), last);
  return /encrypted_?data/i.test(above.findLast(({ text }) => text.trim() && indent(text) < own)?.text ?? "");
}

/** Rust keeps its tests in the source file, and Python its examples. */
function isInlineTest({ passage: { path, lines }, first }: Hit): boolean {
  if (path.endsWith(".py")) return /^\s*>>> /.test(lines[first]?.text ?? "");
  return path.endsWith(".rs") && lines.slice(0, first).some(({ text }) => /#\[(cfg\(test\)|(\w+::)?test)\]/.test(text));
}

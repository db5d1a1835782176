import { z } from "zod";
import { unlessThrown } from "../../core/errors.js";
import { isCode } from "../languages.js";
import { fileRoleOf, holdsCredentials, type FileRole } from "./file-roles.js";
import { fromBase64 } from "./redact.js";
import { margin, surroundings, type Hit } from "./snippets.js";
import { isGenerated, isSequence, isTemplateValue, isWords, looksRandom, piecesOf, wordShare } from "./values.js";

/** `leak` blocks, `possible` needs a person, `sample` is advice, and `noise` is no secret at all. */
export const ratings = ["noise", "sample", "possible", "leak"] as const;
export type Rating = (typeof ratings)[number];

const atMost = (limit: Rating, rating: Rating): Rating =>
  ratings.indexOf(rating) > ratings.indexOf(limit) ? limit : rating;

const isPlaceholder = (value: string): boolean => /x{8}|\*{4}|example|\[redacted\]/i.test(value);
const isUuid = (value: string): boolean => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value);

const genericRules = /^(generic-api-key|curl-auth-.*|hashicorp-tf-password)$/;

export function rate(hit: Hit): Rating {
  const { rule, secret, login, snippet } = hit;
  const role = fileRoleOf(snippet.path);
  if (login) return rateLogin(login, role);
  if ((secret.length < 200 && isPlaceholder(secret)) || isMismatch(hit)) return "noise";
  if (/^private-?key$/.test(rule)) return rateKey(secret, role);
  if (/^jwt(-base64)?$/.test(rule)) return rateJwt(secret, role);
  if (rule === "kubernetes-secret-yaml") return adjustForRole(rateKubernetes(secret), hit, role);
  if (genericRules.test(rule)) return adjustForRole(rateByName(hit), hit, role);
  if (!hit.byName) return "leak";

  // The vendor's name is beside a value of the vendor's length. That is more than a guess, and less than a prefix.
  if (/-(client-id|pub-key)$/.test(rule)) return "noise";
  const rating = rateByName(hit);
  return role === "live" ? rating : atMost("possible", rating);
}

/** Tests and manuals are full of made-up values, and lock files of checksums. */
function adjustForRole(rating: Rating, hit: Hit, role: FileRole): Rating {
  if (role === "live") return rating;
  if (role === "lock") return /[?&][\w-]+=$/.test(surroundings(hit).before) ? atMost("possible", rating) : "noise";
  return atMost(rating === "leak" && holdsCredentials(hit.snippet.path) ? "possible" : "sample", rating);
}

/** The rule matched something other than what it is for. */
function isMismatch(hit: Hit): boolean {
  const { rule, secret } = hit;
  // It takes any commit hash near the vendor's name.
  if (rule === "sourcegraph-access-token") return !secret.startsWith("sgp_");
  // It takes whatever follows `_authToken=`.
  if (rule === "npm") return isTemplateValue(secret) || wordShare(secret) > 0.9 || !/[\w-]{16}/.test(secret);
  // Any prefix turns up by chance in an embedded image or font.
  const { before, after } = surroundings(hit);
  const around = before.slice(-margin) + after;
  return around.length === 2 * margin && /^[a-z\d+/]+$/i.test(around + secret);
}

const stockPassword =
  /^((my|your|the|some|db|user|url)[_-]?)*(p[a@]ss(w[o0]r?d|wd)?|pwd?|s[e3]cr[e3]t|token|(api[_-]?)?key|change[_-]?me|x-oauth-basic|foo|bar|baz|test|user(name)?|root|admin|guest)([_-]?here|\d)?$/i;
const exampleHost =
  /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]|host\.docker\.internal|devstoreaccount1)$|(^|\.)example(\.(com|org|net))?$|\.(test|invalid|localhost)$/i;

function rateLogin({ password, host }: NonNullable<Hit["login"]>, role: FileRole): Rating {
  const isVariable =
    /^[A-Z_]+$/.test(password) && isWords(password) && /^.{1,11}$|_|PASS|PW|SECRET|TOKEN|KEY/.test(password);
  if (isTemplateValue(password) || isPlaceholder(password) || isVariable || stockPassword.test(password))
    return "noise";
  const isStrong =
    looksRandom(password) ||
    isGenerated(password) ||
    (/^\S{12,}$/.test(password) && !isWords(password) && !isSequence(password));
  if (exampleHost.test(host)) return isStrong ? "sample" : "noise";
  // A name with no dot may be a container on a laptop or a service in production.
  if (!/[.:]/.test(host)) return !isStrong ? "noise" : ["test", "docs"].includes(role) ? "sample" : "possible";
  if (role === "live" || role === "lock") return isStrong || !/^[a-z_-]+$/i.test(password) ? "leak" : "possible";
  return isStrong ? (role === "message" ? "leak" : "possible") : "sample";
}

/** Nothing in a whole key tells whether it was made for a test or opens a server. */
function rateKey(key: string, role: FileRole): Rating {
  const body = (key.match(/[\w+/-]{40,}/g) ?? []).filter(looksRandom);
  // Code that reads or writes keys spells out their first and last lines.
  if (body.length === 0) return "noise";
  if (body.join("").length < 200 && /\.{3}|…/.test(key)) return "sample";
  return role === "live" || role === "message" ? "leak" : "possible";
}

const Claims = z.object({ iss: z.string(), exp: z.number(), role: z.unknown(), name: z.unknown() }).partial();

function rateJwt(token: string, role: FileRole): Rating {
  const claims = unlessThrown(() => Claims.parse(JSON.parse(fromBase64(token.split(".")[1] ?? ""))));
  const { iss, exp, role: user, name } = claims ?? {};
  const isPublic = user === "anon" || name === "John Doe" || iss === "supabase-demo";
  if (isPublic || (exp !== undefined && exp * 1000 < Date.now())) return "sample";
  if (role === "live" || role === "message") return "leak";
  const hasRealIssuer = iss !== undefined && !/example|localhost|test|demo/i.test(iss);
  return hasRealIssuer && (exp !== undefined || role !== "test") ? "possible" : "sample";
}

/** The rule takes any `name: value` near `data:`, even in the metadata or in what SOPS appends. */
function rateKubernetes(entry: string): Rating {
  const value = /[a-z\d+/]+=*(?=["']?$)/i.exec(entry)?.[0] ?? "";
  if (value === "" || value.length % 4 !== 0 || isWords(value)) return "noise";
  const plain = fromBase64(value).trim();
  return stockPassword.test(plain) || isPlaceholder(plain) ? "sample" : "leak";
}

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
const spelledOut = (name: string): string => piecesOf(name).join(" ").toLowerCase();

/** Rates a value that was matched only for the name before it, as if it were in source code. */
function rateByName(hit: Hit): Rating {
  const { secret } = hit;
  const { before, after } = surroundings(hit);
  const [gap = "", label = "", operator] = assignment.exec(before.replace(/: ?&?str(ing)? ?=/i, " =")) ?? [];
  const name = spelledOut(label);
  if (isNoValue(hit, gap, after) || isCiphertext(hit, before + secret) || encryptedName.test(name)) return "noise";
  // A JWT is rated by its claims.
  if (/^eyJ[\w-]+\.eyJ[\w-]+\.[\w-]{20}/.test(secret)) return "noise";
  if (harmlessEnd.test(name) && !name.endsWith("secret id")) return "noise";
  if (publicValue.test(secret) || (/\bpublic\b/.test(name) && !/secret|passw|private/.test(name))) return "sample";
  if (isWords(secret) && !isGenerated(secret)) return isPassphrase(name, secret) ? "possible" : "noise";
  if (isSequence(secret) || madeUp.test(name) || isInlineTest(hit)) return "sample";

  // In a row of data, the field before a value is not its name.
  if (operator === "," && label.includes(" ")) return credential.test(name) && !isUuid(secret) ? "possible" : "sample";
  if (!label || hit.byName || credential.test(name)) return /\btest\b/.test(name) ? "possible" : "leak";
  if (!/key\b|keys\b|\b(auth|authorization|api|access)$/.test(name)) return "noise";
  // The id or the fingerprint of an OpenPGP key.
  if (/^(0x)?([\dA-F]{16}|[\dA-F]{40})$/.test(secret)) return "sample";
  if (isUuid(secret)) return name === "key" || operator === "," ? "sample" : "possible";
  return name === "key" ? "possible" : "leak";
}

/** A number, the key of the next entry, the next line's setting, or a name in code. */
function isNoValue({ secret, snippet }: Hit, gap: string, after: string): boolean {
  if (/^-?0x[\da-f]{1,16}l?$/i.test(secret) || /^["']\s*(:|=>)/.test(after)) return true;
  if (gap.includes("\n") && /^[A-Z\d]+_\w+=/.test(secret)) return true;
  const isBareName = isCode(snippet.path) && /\s$/.test(gap) && /^[a-z_][\w.]*$/i.test(secret);
  return (
    isBareName && /[A-Z_.]?[a-z]{3}/.test(secret) && wordShare(secret) >= 0.4 && !/\.(sh|bash)$/.test(snippet.path)
  );
}

/** Words that a person chose as a password, unlike the name of a variable or of a stored secret. */
function isPassphrase(name: string, value: string): boolean {
  const isReference = /^[A-Z\d_]+$|\./.test(value) || (!/pass/.test(name) && /^[a-z\d_-]+$/.test(value));
  const words = spelledOut(value);
  return /passw|secret/.test(name) && !isReference && !madeUp.test(words) && !/\b(test|dev|local)\b/.test(words);
}

function isCiphertext({ secret, snippet, last }: Hit, upToEnd: string): boolean {
  if (encryptedValue.test(upToEnd)) return true;
  if (!/^[a-z\d+/]{60,}=*$/i.test(secret)) return false;
  // How Sealed Secrets and AWS KMS start theirs. A hunk may not reach up to the parent key.
  if (secret.length >= 150 && /^(Ag[A-D]|AQ[IE]CAH)/.test(secret)) return true;
  const indent = (text = "") => text.search(/\S|$/);
  const own = indent(snippet.lines[last]?.text);
  const above = snippet.lines.slice(Math.max(0, last - 200), last);
  return /encrypted_?data/i.test(above.findLast(({ text }) => text.trim() && indent(text) < own)?.text ?? "");
}

/** Rust keeps its tests in the source file, and Python its examples. */
function isInlineTest({ snippet: { path, lines }, first }: Hit): boolean {
  if (path.endsWith(".py")) return /^\s*>>> /.test(lines[first]?.text ?? "");
  return path.endsWith(".rs") && lines.slice(0, first).some(({ text }) => /#\[(cfg\(test\)|(\w+::)?test)\]/.test(text));
}

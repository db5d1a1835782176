import { kindOf } from "../../triage/paths.js";
import { linesOf, textOf, type Hit } from "./passages.js";

/** `leak` blocks, `sample` is advice, and `noise` is no secret at all. */
export type Weight = "leak" | "sample" | "noise";

/** Rules that guess from a name, and rules for formats that tests and manuals fill with made-up values. */
const guesses = /^(generic-api-key|curl-auth-.*|hashicorp-tf-password|basicauth|database-connection-string)$/;
const formats = /^(jwt|jwt-base64|private-?key|kubernetes-secret-yaml)$/;

const borrowed = /(^|\/)(node_modules|bower_components|vendor|third_party|site-packages)\/|\.min\.(js|css)$|\.svg$/;
const sampleFolder = /(^|\/)([\w-]*[_-]tests?|tests?[_-][\w-]*|_*(docs?|examples?|samples?|fixtures?|mocks?)_*)\//i;
const sampleName = /\.(example|sample|mdx)\b/i;
const placeholder = /x{8}|\*{4}|example/i;
const localUrl = /@(127\.0\.0\.1|[\w-]+)([:/]|$)/;
const harmlessName = /(sha\d*|md5|checksum|digest|fingerprint|commit|pub(lic|lishable)?_?key|site_?key)\W*$/i;
const hexNumber = /^-?0x[\da-f]{1,16}l?$/i;
const margin = 50;

export function weigh(hit: Hit): Weight {
  const { rule, secret, passage } = hit;
  if (isMismatch(hit)) return "noise";
  if (secret.includes("://") && (localUrl.test(secret) || placeholder.test(secret))) return "sample";
  if (secret.length < 200 && placeholder.test(secret)) return "noise";
  if (!guesses.test(rule) && !formats.test(rule)) return "leak";

  const kind = kindOf(passage.path);
  if (kind === "lock" && rule === "basicauth") return "leak";
  if (kind === "lock" || kind === "generated" || borrowed.test(passage.path)) return "noise";
  if (kind === "test" || kind === "docs" || sampleFolder.test(passage.path)) return "sample";
  const isMessage = passage.path === "";
  return sampleName.test(passage.path) || (isMessage && guesses.test(rule)) ? "sample" : "leak";
}

/** The rule matched something other than what it is for. */
function isMismatch(hit: Hit): boolean {
  const { rule, secret } = hit;
  const { before, after } = surroundings(hit);
  // It takes any commit hash near the vendor's name.
  if (rule === "sourcegraph-access-token") return !secret.startsWith("sgp_");
  // Code that reads or writes keys spells out their first and last lines.
  if (rule === "private-key") return !/[a-z\d+/]{40}/i.test(secret);
  if (rule === "generic-api-key" && (harmlessName.test(before) || hexNumber.test(secret))) return true;
  if (rule === "generic-api-key" && isWords(secret)) return !/passw|secret/i.test(before);
  // Any prefix turns up by chance in an embedded image or font.
  return before.length + after.length === 2 * margin && /^[a-z\d+/]+$/i.test(before + secret + after);
}

/** An identifier or a setting's name, such as `oauth2-client` or `S3_BUCKET`. */
function isWords(value: string): boolean {
  const spelled = value === value.toUpperCase() ? value.toLowerCase() : value;
  return spelled.replace(/[A-Z]?[a-z]{3,}|[._-]/g, "").length <= Math.min(5, value.length / 4);
}

function surroundings(hit: Hit): { before: string; after: string } {
  const text = textOf(linesOf(hit));
  const start = text.indexOf(hit.secret);
  if (start < 0) return { before: "", after: "" };
  const end = start + hit.secret.length;
  return { before: text.slice(Math.max(0, start - margin), start), after: text.slice(end, end + margin) };
}

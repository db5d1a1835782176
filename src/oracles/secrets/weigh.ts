import { kindOf } from "../../triage/paths.js";
import { linesOf, textOf, type Hit } from "./passages.js";

/** `leak` blocks, `sample` is advice, `noise` goes unsaid. */
export type Weight = "leak" | "sample" | "noise";

/** Rules that guess from a name, or from a format that tests and manuals fill with made-up values. */
const guesses = /^(generic-api-key|curl-auth-.*|hashicorp-tf-password|basicauth|database-connection-string)$/;
const formats = /^(jwt|jwt-base64|private-?key|kubernetes-secret-yaml)$/;

const borrowed = /(^|\/)(node_modules|bower_components|vendor|third_party|site-packages)\/|\.min\.(js|css)$|\.svg$/;
const illustrative =
  /(^|\/)([\w-]*[_-]tests?|_*(docs?|examples?|samples?|fixtures?|mocks?)_*)\/|\.(example|sample|mdx)\b/i;
const placeholder = /x{8}|\*{4}|example/i;
const localUrl = /@(localhost|127\.0\.0\.1|[\w-]+)([:/]|$)/;

export function weigh(hit: Hit): Weight {
  const { rule, secret, passage } = hit;
  const kind = kindOf(passage.path);
  const isMachineWritten = kind === "lock" || kind === "generated" || borrowed.test(passage.path);
  const isSample = kind === "test" || kind === "docs" || illustrative.test(passage.path);

  if (isMadeUp(secret) || isInsideBlob(hit)) return "noise";
  // A commit that bumps a dependency names its hash, and this rule takes any hash near the vendor's name.
  if (rule === "sourcegraph-access-token" && !secret.startsWith("sgp_")) return "noise";
  if (!guesses.test(rule) && !formats.test(rule)) return "leak";
  if (isMachineWritten) return rule === "basicauth" && kind === "lock" ? "leak" : "noise";
  return isSample || (guesses.test(rule) && !passage.path) ? "sample" : "leak";
}

function isMadeUp(secret: string): boolean {
  if (secret.includes("://")) return localUrl.test(secret) || placeholder.test(secret);
  return secret.length < 200 && placeholder.test(secret);
}

/** Any prefix turns up by chance in an embedded image or font. */
function isInsideBlob(hit: Hit): boolean {
  const text = textOf(linesOf(hit));
  const start = text.indexOf(hit.secret);
  const end = start + hit.secret.length;
  if (start < 0 || !/^[a-z\d+/]+$/i.test(hit.secret)) return false;
  return /[a-z\d+/]{100}/i.test(text.slice(Math.max(0, start - 50), start) + text.slice(end, end + 50));
}

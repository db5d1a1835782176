import { z } from "zod";
import { weighGuess } from "./guesses.js";
import { margin, surroundings, type Hit } from "./passages.js";
import { holdsCredentials, placeOf, type Place } from "./places.js";
import { decode } from "./redact.js";
import { isGenerated, isPlaceholder, isSequence, isTemplate, isWords, looksRandom, wordShare } from "./values.js";

/** `leak` blocks, `doubt` needs a person, `sample` is advice, and `noise` is no secret at all. */
export const weights = ["noise", "sample", "doubt", "leak"] as const;
export type Weight = (typeof weights)[number];

const atMost = (limit: Weight, weight: Weight): Weight =>
  weights.indexOf(weight) > weights.indexOf(limit) ? limit : weight;

const guesses = /^(generic-api-key|curl-auth-.*|hashicorp-tf-password)$/;

export function weigh(hit: Hit): Weight {
  const { rule, secret, login, passage } = hit;
  const place = placeOf(passage.path);
  if (login) return weighLogin(login, place);
  if ((secret.length < 200 && isPlaceholder(secret)) || isMismatch(hit)) return "noise";
  if (/^private-?key$/.test(rule)) return weighKey(secret, place);
  if (/^jwt(-base64)?$/.test(rule)) return weighJwt(secret, place);
  if (rule === "kubernetes-secret-yaml") return inPlace(weighKubernetes(secret), hit, place);
  if (guesses.test(rule)) return inPlace(weighGuess(hit), hit, place);
  if (!hit.byName) return "leak";

  // The vendor's name is beside a value of the vendor's length. That is more than a guess, and less than a prefix.
  if (/-(client-id|pub-key)$/.test(rule)) return "noise";
  const weight = weighGuess(hit);
  return place === "live" ? weight : atMost("doubt", weight);
}

/** Tests and manuals are full of made-up values, and lock files of checksums. */
function inPlace(weight: Weight, hit: Hit, place: Place): Weight {
  if (place === "live") return weight;
  if (place === "lock") return /[?&][\w-]+=$/.test(surroundings(hit).before) ? atMost("doubt", weight) : "noise";
  return atMost(weight === "leak" && holdsCredentials(hit.passage.path) ? "doubt" : "sample", weight);
}

/** The rule matched something other than what it is for. */
function isMismatch(hit: Hit): boolean {
  const { rule, secret } = hit;
  // It takes any commit hash near the vendor's name.
  if (rule === "sourcegraph-access-token") return !secret.startsWith("sgp_");
  // It takes whatever follows `_authToken=`.
  if (rule === "npm") return isTemplate(secret) || wordShare(secret) > 0.9 || !/[\w-]{16}/.test(secret);
  // Any prefix turns up by chance in an embedded image or font.
  const { before, after } = surroundings(hit);
  const around = before.slice(-margin) + after;
  return around.length === 2 * margin && /^[a-z\d+/]+$/i.test(around + secret);
}

const stockPassword =
  /^((my|your|the|some|db|user|url)[_-]?)*(p[a@]ss(w[o0]r?d|wd)?|pwd?|s[e3]cr[e3]t|token|(api[_-]?)?key|change[_-]?me|x-oauth-basic|foo|bar|baz|test|user(name)?|root|admin|guest)([_-]?here|\d)?$/i;
const exampleHost =
  /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]|host\.docker\.internal|devstoreaccount1)$|(^|\.)example(\.(com|org|net))?$|\.(test|invalid|localhost)$/i;

function weighLogin({ password, host }: NonNullable<Hit["login"]>, place: Place): Weight {
  const isVariable =
    /^[A-Z_]+$/.test(password) && isWords(password) && /^.{1,11}$|_|PASS|PW|SECRET|TOKEN|KEY/.test(password);
  if (isTemplate(password) || isPlaceholder(password) || isVariable || stockPassword.test(password)) return "noise";
  const isStrong =
    looksRandom(password) ||
    isGenerated(password) ||
    (/^\S{12,}$/.test(password) && !isWords(password) && !isSequence(password));
  if (exampleHost.test(host)) return isStrong ? "sample" : "noise";
  // A name with no dot may be a container on a laptop or a service in production.
  if (!/[.:]/.test(host)) return !isStrong ? "noise" : ["test", "docs"].includes(place) ? "sample" : "doubt";
  if (place === "live" || place === "lock") return isStrong || !/^[a-z_-]+$/i.test(password) ? "leak" : "doubt";
  return isStrong ? (place === "message" ? "leak" : "doubt") : "sample";
}

/** Nothing in a whole key tells whether it was made for a test or opens a server. */
function weighKey(key: string, place: Place): Weight {
  const body = (key.match(/[\w+/-]{40,}/g) ?? []).filter(looksRandom);
  // Code that reads or writes keys spells out their first and last lines.
  if (body.length === 0) return "noise";
  if (body.join("").length < 200 && /\.{3}|…/.test(key)) return "sample";
  return place === "live" || place === "message" ? "leak" : "doubt";
}

const Claims = z.object({ iss: z.string(), exp: z.number(), role: z.unknown(), name: z.unknown() }).partial();

function claimsOf(token: string): z.infer<typeof Claims> {
  try {
    return Claims.parse(JSON.parse(decode(token.split(".")[1] ?? "")));
  } catch {
    return {};
  }
}

function weighJwt(token: string, place: Place): Weight {
  const { iss, exp, role, name } = claimsOf(token);
  const isPublic = role === "anon" || name === "John Doe" || iss === "supabase-demo";
  if (isPublic || (exp !== undefined && exp * 1000 < Date.now())) return "sample";
  if (place === "live" || place === "message") return "leak";
  const hasRealIssuer = iss !== undefined && !/example|localhost|test|demo/i.test(iss);
  return hasRealIssuer && (exp !== undefined || place !== "test") ? "doubt" : "sample";
}

/** The rule takes any `name: value` near `data:`, even in the metadata or in what SOPS appends. */
function weighKubernetes(entry: string): Weight {
  const value = /[a-z\d+/]+=*(?=["']?$)/i.exec(entry)?.[0] ?? "";
  if (value === "" || value.length % 4 !== 0 || isWords(value)) return "noise";
  const plain = decode(value).trim();
  return stockPassword.test(plain) || isPlaceholder(plain) ? "sample" : "leak";
}

import type { Config } from "../config/schema.js";
import { pathsOf, type ChangedFile } from "../core/change.js";
import { kindOf, matcher, mayBeProduct } from "./paths.js";
import { anyOf } from "./patterns.js";

const topic = anyOf([
  /o?auth[nz]?|authenticat\w+|authori[sz]\w+|log(in|out)|sign(in|up)|sso|saml|oidc|mfa|totp|sessions?|cookies?/,
  /permissions?|acls?|rbac|sudo|secur(e|ity)|csrf|xsrf|cors|csp|saniti[sz]\w+/,
  /crypto(graphy)?|(en|de|b)crypt\w*|ciphers?|hmac|jw[tkse]s?|tls|ssl|passw(or)?ds?|credentials?|secrets?/,
  /payments?|payouts?|billing|invoices?|refunds?|stripe|wallets?/,
]);
const sensitiveWord = new RegExp(`^(${topic.source})$`);

/** Whole words only, so that `author.ts` is not about auth while `JWTAuthFilter.java` is. */
function wordsOf(path: string): string[] {
  return path.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/).map((word) => word.toLowerCase());
}

function isSensitive(path: string): boolean {
  const runs = ["source", "config"].includes(kindOf(path)) || mayBeProduct(path);
  return runs && wordsOf(path).some((word) => sensitiveWord.test(word));
}

/** The paths, old or new, where a small mistake is costly. */
export function sensitivePaths(files: ChangedFile[], config: Config): string[] {
  const listed = matcher(config.sensitivePaths);
  return files.flatMap(pathsOf).filter((path) => listed(path) || isSensitive(path));
}

import { isCode } from "../languages.js";
import type { Match } from "./snippets.js";
import { fromBase64 } from "./redact.js";
import { isGenerated, isTemplateValue, looksRandom, wordShare } from "./values.js";

const { raw } = String;

// Every repeat is bounded or ends at the next match, which keeps these linear.
const host = raw`(?<host>\[[\da-f:]{2,40}\]|[\w.-]{0,200})`;
const user = raw`[\w+]{1,30}://[\w.-]{0,100}:`;
const logins = [
  raw`:\\?/\\?/[^\s:/@"'\x60[]{0,100}:(?<password>[^\s"'\x60/]{1,200}|[^\s"'\x60]{12,200})@${host}`,
  // A password may hold any quote but the one that its URL is in.
  raw`(?:^|[ =])${user}(?<password>\S{12,200})@${host}`,
  raw`(["'\x60])${user}(?<password>(?:\\.|(?!\1)[^\s\\]){12,200})@${host}`,
  raw`\w:(?<password>[^\s"'\x60:]{1,200})@tcp\(${host}`,
  raw`jdbc:oracle:\w{1,9}:\w{1,100}/(?<password>[^\s"'@]{1,200})@/{0,2}${host}`,
  raw`\bmachine\s{1,9}${host}\s{1,9}login\s{1,9}\S{1,100}\s{1,9}password\s{1,9}(?<password>\S{1,200})`,
  raw`^(?<host>[\w-]{1,63}\.[\w.-]{1,200}):\d{4,5}:[\w*-]{1,63}:[\w-]{1,63}:(?<password>\S{8,200})$`,
].map((source) => new RegExp(source, "gim"));

const passwordField = /(?<=^|[;?&,"' ])(?:password|pwd|accountkey|sharedaccesskey)=([^\s;&,"'`=][^\s;&"'`]{3,200})/gim;
const hostField = /(?:(?:server|host|data source|accountname)=(?:tcp:|\w+:\/\/)?|:\/\/)([\w.-]+)(?![\w.-]*, )/i;

const armorLine = (word: string) => raw`-----${word}[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----`;
const keyLine = raw`[A-Za-z\d+/=]{40,8000}`;
const lineBreak = raw`(?:\\[rn]|[^A-Za-z\\]){1,40}?`;
const privateKey = new RegExp(
  [
    raw`${armorLine("BEGIN")}(?:(?!-----)[^]){40,8000}${armorLine("END")}`,
    // A hunk or an excerpt can end before the key does.
    raw`${armorLine("BEGIN")}${lineBreak}${keyLine}(?:${lineBreak}${keyLine})*`,
    raw`Private-Lines: \d+(?:\s+${keyLine})+`,
    // How an RSA key starts without its BEGIN line, in PKCS #1 and in PKCS #8.
    raw`MII[A-Za-z\d+/]{3}IBA(?:AK[BC]|DANBgkqhkiG9w0BAQEFAAS)${keyLine}(?:${lineBreak}${keyLine})*`,
  ].join("|"),
  "g",
);
const keyEnd = new RegExp(armorLine("END"), "g");

const webKey = /\{(?=[^{}]{0,8000}\bkty\b)[^{}]{0,8000}\bd["']?: ?["'][\w-]{43}[^{}]{0,8000}\}/g;

const authorization = /authorization["'\]]{0,2} ?[:=,] ?["'`]?(bearer|token|basic) ([\w+/=.-]{16,2000})/gi;

const jwt = /(?<![\w-])eyJ[\w-]{10,2000}\.eyJ[\w-]{10,6000}\.[\w-]{20,1400}/g;

const awsSecret = /(?:aws[\w.-]{0,20}secret|secret[_.-]?access)[\w.-]{0,20}["'\s:=>,]{1,9}([a-z\d+/]{40})(?![\w+/=])/gi;

const name = raw`(?:passw(?:or)?d|passphrase|[_.]pass\b|secret|token|(?:api|access|private)[_.-]?key)[\w.-]{0,20}`;
const operator = raw`(?:["']?[ \t]{0,20}(?:: ?&?str(?:ing)? ?=|:=|=>|[:=]|value=|\n[ \t]{1,40}value:)[ \t]{0,5}|>)`;
const setting = new RegExp(
  raw`${name}${operator}(?:(["'])([!-~]{12,200}?)\1|([!#-&(-;=?-~]{12,200})(?=</|[ \t]+#|[ \t]*$))`,
  "gim",
);
/** Nothing but the end of the line ends an unquoted variable, so it may hold quotes and angle brackets. */
const variable = new RegExp(raw`^ {0,40}(?:export )?\w{0,60}${name}(?:=|: )(?!["'])([!-~]{12,200})$`, "gim");

const passwordFlags = [
  raw`\b(?:mysql|mariadb)[\w-]{0,9} (?:.{0,200}? )?-p`,
  raw`\b(?:sshpass|mongo\w{0,9}|(?:docker|podman|az) login) (?:.{0,200}? )?-p ?`,
  raw`\b(?:sqlcmd|bcp) (?:.{0,200}? )?-P ?`,
  raw`\bredis-cli (?:.{0,200}? )?-a `,
  raw`--password[ =]`,
  raw`\b(?:PGPASSWORD|MYSQL_PWD|SSHPASS|REDISCLI_AUTH)=`,
];
const commandLine = new RegExp(
  raw`(?:${passwordFlags.join("|")})(?:(["'])([!-~]{12,200}?)\1|([^\s"'\x60;]{12,200}))`,
  "g",
);

/** Credentials that are known by their place in a text, and that gitleaks and secretlint know only in part. */
export function matchPatterns(text: string, path: string): Match[] {
  return [
    ...logins.flatMap((pattern) => [...text.matchAll(pattern)].flatMap(urlLogin)),
    ...[...text.matchAll(passwordField)].flatMap(fieldLogin),
    ...privateKeys(text),
    ...[...text.matchAll(webKey)].map((found) => matchOf("private-key", found)),
    ...[...text.matchAll(authorization)].flatMap(randomHeader),
    ...[...text.matchAll(jwt)].map((found) => matchOf("jwt", found)),
    ...[...text.matchAll(awsSecret)].map((found) => ({ ...matchOf("aws-secret-key", found, found[1]), byName: true })),
    ...[...text.matchAll(setting)].flatMap((found) => randomSetting(found, path)),
    ...[...text.matchAll(commandLine)].flatMap(randomArgument),
    ...[...(isCode(path) ? [] : text.matchAll(variable))].flatMap(generatedVariable),
  ];
}

const matchOf = (rule: string, { 0: match, index }: RegExpExecArray, secret = match): Match => ({
  rule,
  match,
  secret,
  start: index + match.lastIndexOf(secret),
});

/** A plain word is redacted only together with its surroundings, or it would vanish from all the code. */
const loginOf = (rule: string, found: RegExpExecArray, password: string, host: string): Match => ({
  ...matchOf(rule, found, /^([a-z]{1,11}|.{1,5})$/i.test(password) ? found[0] : password),
  login: { password, host },
});

function urlLogin(found: RegExpExecArray): Match[] {
  const { password = "", host = "" } = found.groups ?? {};
  const isPort = /^\d{2,5}[/?#,;\\]/.test(password);
  const isBase64 = /^[\w+/=]{16,}$/.test(password) && looksRandom(password);
  const isPath = /[/"'`]/.test(password) && !isBase64 && !isGenerated(password);
  const isImageDigest = host === "sha256";
  return isPort || isPath || isImageDigest ? [] : [loginOf("url-password", found, password, host)];
}

function fieldLogin(found: RegExpExecArray): Match[] {
  const { input, index, 1: field = "" } = found;
  const before = input.slice(Math.max(0, index - 300), index).replace(/^[^]*\n/, "");
  const line = before + input.slice(index, index + 500).replace(/\n[^]*/, "");
  const host = hostField.exec(line)?.[1];
  const isArgument = /[,(] $|^\s*$/.test(before) && !field.includes(";") && !/^\S+;\w/.test(line.trim());
  if (isArgument || (!host && !/[;?&]$/.test(before))) return [];
  const password = field.replace(/,\w+=.*|\\$/, "");
  return [loginOf("connection-string", found, password, host ?? "")];
}

function privateKeys(text: string): Match[] {
  const keys = [...text.matchAll(privateKey)].map((found) => matchOf("private-key", found));
  const ends = new Set(keys.map(({ start, secret }) => start + secret.length));
  // A hunk can also start in the middle of a key.
  const tails = [...text.matchAll(keyEnd)].flatMap(({ 0: end, index }) => {
    if (ends.has(index + end.length)) return [];
    const lines = text.slice(Math.max(0, index - 4000), index).split("\n");
    const other = lines.findLastIndex((line) => !/^[^a-z]{0,20}[a-z\d+/=]*[^a-z]{0,9}$/i.test(line.replace("\\n", "")));
    const body = lines.slice(other + 1).join("\n");
    return { rule: "private-key", match: body + end, secret: body + end, start: index - body.length };
  });
  return [...keys, ...tails];
}

function randomHeader(found: RegExpExecArray): Match[] {
  const { 1: scheme = "", 2: value = "" } = found;
  const plain = /basic/i.test(scheme) ? fromBase64(value).replace(/^[^:]*:/, "") : value;
  return looksRandom(plain) ? [matchOf("generic-api-key", found, value)] : [];
}

function randomArgument(found: RegExpExecArray): Match[] {
  const value = found[2] ?? found[3] ?? "";
  const isVariable = isTemplateValue(value) || /^\$[A-Z\d_]+$/.test(value);
  return isRandomValue(value) && !isVariable ? [matchOf("generic-api-key", found, value)] : [];
}

const isRandomValue = (value: string) => isGenerated(value) || (looksRandom(value) && wordShare(value) < 0.5);

function randomSetting(found: RegExpExecArray, path: string): Match[] {
  const { 0: match, 2: quoted, 3: bare = "" } = found;
  const value = quoted ?? bare;
  const hasBrackets = /[([].*[)\]]|[,;({[]$/.test(bare);
  // Text of no file may be code.
  const mayBeCode = isCode(path) || (!path && /\s/.test(match));
  const isExpression = hasBrackets ? mayBeCode || !isGenerated(bare) : !quoted && isCode(path) && /\s/.test(match);
  const isOtherText =
    isTemplateValue(value) ||
    /:\/\/|\w-\w\]|^[.~]*\/\w+\/|^\^.*\$$|\\[dswux].*\\[dswux]/i.test(value) ||
    (/\\|^\$\w{1,9}\$/.test(value) && !isGenerated(value));
  const isLongNumber = /^\d{16,}$/.test(value) && /^passw(or)?d\b/i.test(match);
  const isRandom = isLongNumber || isRandomValue(value);
  return isRandom && !isExpression && !isOtherText ? [matchOf("generic-api-key", found, value)] : [];
}

const generatedVariable = (found: RegExpExecArray): Match[] =>
  isGenerated(found[1] ?? "") ? [matchOf("generic-api-key", found, found[1])] : [];

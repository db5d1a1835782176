/** Which letters commonly follow each of a to z, in English and in identifiers. */
const followers = `bcdfgiklmnprstuvwxy aeijlorsuy acehiklortuy adegilmorsuy abcdefghilmnpqrstvwxy aefilortuy aeghilnorsu
  aeimortuy abcdefgklmnoprstvxz aeosuw aeins adefilopstuvy abeimopsuy acdefgiklnostuvy abcdfgiklmnoprstuvwxy aehiloprstu
  u abcdefgiklmnorstuvy acehiklmopstuwy acehiloprstuwy abcdefgilmnprst aeio aehinors aceipt eilmnopst aeio`.split(
  /\s+/,
);

const abbreviations =
  /^(utf|sha|jw[tkse]|rsa|aes|hmac|ssh|tls|ssl|https?|pkcs|ecdsa|cfg|ctx|csrf|gcm|cbc|json|aws|sdk)$/;

const rarePairs = (letters: string): number =>
  [...letters.slice(1)].filter((next, i) => !followers[letters.charCodeAt(i) - 97]?.includes(next)).length;

function isWord(piece: string): boolean {
  const letters = piece.toLowerCase();
  if (abbreviations.test(letters)) return true;
  return letters.length >= 3 && /[aeiouy]/.test(letters) && rarePairs(letters) <= Math.floor(letters.length / 8);
}

export const piecesOf = (value: string): string[] => value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];

/** How much of it is words, from 0 to 1. A number counts as one character, so `Ed25519PrivateKey` scores high. */
export function wordShare(value: string): number {
  if (/^[\da-f]{16,}$/i.test(value)) return 0;
  const pieces = piecesOf(value);
  const length = pieces.map((piece) => (/^\d{1,5}$/.test(piece) ? "0" : piece)).join("").length;
  return pieces.filter(isWord).join("").length / Math.max(1, length);
}

/** An identifier or a setting's name, such as `oauth2-client` or `S3_BUCKET`. */
export const isWords = (value: string): boolean => wordShare(value) >= 0.72;

/** It changes between kinds of character too often, or joins its letters too oddly, for a word of any language. */
export function looksRandom(value: string): boolean {
  const pieces = piecesOf(value);
  const changes = pieces.length - value.split(/[\s_./:-]+/).filter(Boolean).length;
  const rare = pieces.reduce((sum, piece) => sum + (/^\d/.test(piece) ? 0 : rarePairs(piece.toLowerCase())), 0);
  const isJumbled = /^[a-z\d]{16,}$/i.test(value) && changes + rare >= value.length / 4;
  return value.length >= 8 && (changes >= value.length / 6 || isJumbled) && !isWords(value) && !isSequence(value);
}

/** Typed by running along the alphabet or the digits, or by holding a key down. */
export function isSequence(value: string): boolean {
  const codes = [...value.toLowerCase()].map((character) => character.charCodeAt(0));
  const steps = codes.filter((code, i) => [code, code - 1].includes(codes[i - 1] ?? -1));
  return steps.length > value.length * 0.6;
}

/** A whole placeholder, a range in a regular expression, a URL, or the start of a password's hash. */
const syntax =
  /[$#]\{[\w.:-]+\}|\{\{.*\}\}|<%.*%>|[$%]\([\w.]+\)|^[$#][{(].*[)}]$|^[{<[][\w.:-]*[}>\]]$|[aA0]-[zZfF9]|:\/\/|^\$\w{1,9}\$.{30}/;
/** Names in brackets, as in a call, an index or another kind of placeholder. */
const bracketedNames = /\([\w.,:'"-]{5,}\)|\[[\w.,:'"-]{5,}\]|^%.*%$/;

/** A generator's mix of both cases and symbols. Its brackets and slashes are there by chance, and mean nothing. */
export function isGenerated(value: string): boolean {
  if (value.length < 12 || !/[a-z]/.test(value) || !/[A-Z]/.test(value)) return false;
  if (syntax.test(value) || bracketedNames.test(value)) return false;
  const isVaried = new Set(value).size >= Math.min(value.length * 0.7, 25);
  const isMixed = looksRandom(value) || (value.match(/[^\w./:-]/g) ?? []).length >= 3;
  return isVaried && isMixed && piecesOf(value).filter(isWord).join("").length < value.length / 2;
}

const blank = /[$#]\{|\{\{|[$%\\]\(|<%|\{[a-z_.]*\}|\.{3}|…|^[{<[].*[}>\]]$|^%(\w|[A-Z_]+%)$|^(x+|\*+)$/;

/** A variable or a blank, which something else fills in. */
export const isTemplateValue = (value: string): boolean =>
  (blank.test(value) && !isGenerated(value)) || (/^[$:@][a-z_][\w:.]*$/i.test(value) && !looksRandom(value));

import { posix } from "node:path";

/** One package that a lock file or a manifest names. */
export interface Package {
  name: string;
  /** Set where `name` only describes it, and stands for others too. */
  isUnnamed?: boolean;
  /** Where it comes from, whatever its version. Absent where the file does not say. */
  from?: string;
  /** Set where `from` is a registry, and to what names that registry. */
  registry?: string;
  version?: string;
  /** Each as `algorithm-value` or `algorithm:value`. */
  hashes?: string[];
  hasInstallScript?: boolean;
}

/** What a file says about the code that is installed and run. */
export interface Declared {
  packages?: Package[];
  /** Values by a noun phrase that names them. Any change to one counts. */
  settings?: [string, unknown][];
  /** Commands by name. */
  scripts?: Record<string, string>;
  /** The names of the scripts that an install runs. */
  hooks?: string[];
}

export type ReadFormat = (text: string, path: string) => Declared;

export const defaultRegistry = "the default registry";
export const thisRepository = "this repository";

// These files are written by anyone, so each part is checked for its shape as it is read.
export const asRecord = (value: unknown): Record<string, unknown> =>
  typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
export const entries = (value: unknown): [string, unknown][] => Object.entries(asRecord(value));
export const values = (value: unknown): unknown[] => Object.values(asRecord(value));
export const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
export const at = (value: unknown, keys: string): unknown =>
  keys.split(".").reduce((inner, key) => asRecord(inner)[key], value);
export const textAt = (value: unknown, keys: string): string | undefined => text(at(value, keys));

export const leavesRepository = (path: string, target: string): boolean =>
  /^([/\\~]|[a-z]:)/i.test(target) || /^\.\.(\/|$)/.test(posix.join(posix.dirname(path), target.replaceAll("\\", "/")));

/** A folder of this repository is reviewed with it. An archive is not. */
export const folder = (path: string, target: string): string =>
  leavesRepository(path, target) || /:|\.(tgz|gz|tar|zip|whl|gem)$/.test(target) ? target : thisRepository;

/** A git address without its revision, as moving to another commit of one repository is a bump. */
export const repository = (address: string): string =>
  address
    .replace(/[?#].*/, "")
    .replace(/(\.git)?@[\w.-]+$|\.git$/, "")
    .replace(/^(git\+)?(https|ssh):\/\/(git@)?/, "");

export const urlOf = (address: string): URL | undefined => (URL.canParse(address) ? new URL(address) : undefined);

export const fromRegistry = (registry: string): Pick<Package, "from" | "registry"> => ({ from: registry, registry });

/** The settings at these dotted keys. */
export const settingsAt = (data: unknown, keys: string): [string, unknown][] =>
  keys.split(/\s+/).map((key) => [key, at(data, key)]);

export const contentLines = (content: string): string[] =>
  content
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"));

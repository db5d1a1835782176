import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";
import type { Confinement } from "./confinement.js";

const system = [
  ...["/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple"],
  ...["/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app"],
  ...["/private/var/db/dyld", "/private/var/db/timezone", "/private/var/select"],
];

const devices = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/dtracehelper"];

const quoted = (path: string) => `"${path.replace(/["\\]/g, "\\$&")}"`;
const literals = (paths: string[]) => paths.map((path) => `(literal ${quoted(path)})`).join(" ");
const subpaths = (paths: string[]) => paths.map((path) => `(subpath ${quoted(path)})`).join(" ");

const netstat = () => execFileSync("/usr/sbin/netstat", ["-an", "-p", "tcp"], { encoding: "utf8", maxBuffer: 2 ** 26 });

/** The TCP ports on which something listens already. */
export const portsInUse = (listing = netstat()): string[] => [
  ...new Set(listing.match(/(?<=\.)\d+(?= +\S+ +LISTEN\b)/g)),
];

/** The profile for macOS's sandbox-exec. The last rule that matches decides, and rules match resolved paths. */
export function seatbeltProfile({ copy, writable, toolchains }: Confinement, ports: string[]): string {
  const resolved = (paths: string[]) => paths.map((path) => realpathSync(path));
  const own = subpaths([copy, ...writable]);
  return [
    "(version 1)",
    "(deny default)",
    "(allow process-fork process-exec)",
    "(allow signal process-info* (target same-sandbox))",
    // kern.procargs2 gives another process's variables.
    '(allow sysctl-read) (deny sysctl-read (sysctl-name-prefix "kern.proc"))',
    "(allow ipc-posix-sem)",
    '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
    "(allow file-read-metadata)",
    `(allow file-read* (literal "/") ${subpaths([...system, ...resolved(toolchains.readable)])})`,
    `(allow file-read* file-write-data file-ioctl ${literals(devices)} (subpath "/dev/fd"))`,
    `(allow file-read* file-write* ${own})`,
    `(allow network-bind network-inbound network-outbound ${own})`,
    '(allow network-bind network-inbound (local tcp "localhost:*"))',
    '(allow network-outbound (remote tcp "localhost:*"))',
    // macOS has one loopback for all, and the user's databases and proxies are on it.
    ...ports.map((port) => `(deny network-outbound (remote tcp "localhost:${port}"))`),
    ...resolved(toolchains.logins).map((file) => `(deny file-read* ${literals([file])})`),
  ].join("\n");
}

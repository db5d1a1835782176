import { parse as parseJsonc, type ParseError } from "jsonc-parser";
import { parse as parseYaml, parseAllDocuments } from "yaml";
import type { Package, ReadFormat } from "./declared.js";
import { asRecord, at, entries, settingsAt, text, textAt, urlOf, values } from "./fields.js";
import { defaultRegistry, folder, repository, thisRepository } from "./origins.js";

export const yamlOptions = { uniqueKeys: false, merge: true, logLevel: "error" } as const;

/** Splits `@scope/name@range`. */
function split(descriptor: string): [string, string] {
  const index = descriptor.indexOf("@", 1);
  return index < 0 ? [descriptor, ""] : [descriptor.slice(0, index), descriptor.slice(index + 1)];
}

const hashesIn = (integrity: unknown) => text(integrity)?.split(/\s+/);
const aliased = (name: string, real: string, from: string) => (real === name ? from : `${real} at ${from}`);

/** Where a version range, an alias, a path or an address points. */
function specified(name: string, spec: string): Package {
  if (/^(workspace|catalog):|^\$/.test(spec)) return { name };
  if (spec.startsWith("patch:")) {
    const [patched = "", patch = ""] = decodeURIComponent(spec.slice(6)).split(/#|::/);
    const [real, range] = split(patched);
    const isBuiltIn = /^(optional!|~)?builtin<[\w/-]+>$/.test(patch);
    return { name, from: isBuiltIn && real === name ? specified(name, range).from : `the patch ${patch}` };
  }
  if (/^(npm|jsr):/.test(spec)) {
    const target = spec.slice(4);
    const [real, range] = /^([~^<>=*]|\d+(\.|$))[^@]*$/.test(target) ? [name, target] : split(target);
    if (/[:/]/.test(range)) return { name, from: spec };
    return { name, from: aliased(name, real, defaultRegistry), registry: defaultRegistry };
  }
  if (!/[:/\\]|^\.|\.(tgz|tar|gz)$/.test(spec)) return { name, from: defaultRegistry, registry: defaultRegistry };
  return { name, from: /^(file|link|portal):/.test(spec) ? spec.replace(/::locator=.*/, "") : repository(spec) };
}

/** A registry's tarball is named after its package and version. Any other address stands for itself. */
function resolved(name: string, real: string, version: string, address: string): Package {
  const url = urlOf(address);
  if (!url || !/^https?:$/.test(url.protocol)) return specified(name, address);
  const path = url.pathname.replace(/%2f/gi, "/").replace(/%40/g, "@").replace(/%2b/gi, "+");
  const index = path.indexOf(`/${real}/`);
  const rest = path.slice(index + real.length + 2);
  const isTarball = rest.endsWith(`-${version}.tgz`) || rest.startsWith(`${version}/`) || rest === `${version}.tgz`;
  if (index < 0 || !isTarball || path.includes("..")) {
    return { name, from: repository(address).replace(/\/(tar\.gz|tarball)\/[\da-f]{40}$/, "") };
  }
  const registry = url.origin + path.slice(0, index);
  return { name, from: aliased(name, real, registry), registry };
}

function lockedByNpm(name: string, entry: unknown, path: string): Package {
  const [address, version = ""] = [textAt(entry, "resolved"), textAt(entry, "version")];
  const facts = {
    version,
    hashes: hashesIn(at(entry, "integrity")),
    hasInstallScript: !!at(entry, "hasInstallScript"),
  };
  if (at(entry, "link")) return { name, from: folder(path, address ?? "") };
  // Version 1 of the format writes an alias or an address in the version's place.
  const [real, number] = version.startsWith("npm:")
    ? split(version.slice(4))
    : [textAt(entry, "name") ?? name, version];
  if (address) return { ...resolved(name, real, number, address), ...facts };
  return real === name && !/[:/]/.test(version)
    ? { name, ...facts }
    : { ...specified(name, real === name ? version : `npm:${real}@${number}`), ...facts };
}

export const npmLock: ReadFormat = (content, path) => {
  const lock: unknown = JSON.parse(content);
  const nested = (parent: unknown): Package[] =>
    entries(at(parent, "dependencies")).flatMap(([name, entry]) => [lockedByNpm(name, entry, path), ...nested(entry)]);
  const installed = entries(at(lock, "packages")).flatMap(([key, entry]) => {
    // The project and its workspaces are listed too, and their manifests speak for them.
    if (!key.includes("node_modules/") && !at(entry, "resolved")) return [];
    return lockedByNpm(key.replace(/.*node_modules\//, ""), entry, path);
  });
  return { packages: [...installed, ...nested(lock)] };
};

export const pnpmLock: ReadFormat = (content, path) => {
  const locks = parseAllDocuments(content, yamlOptions).map((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS() as unknown;
  });
  const locked = locks.flatMap((lock) => entries(at(lock, "packages")));
  const packages = locked.map(([key, entry]): Package => {
    const id = key.replace(/^\/|\(.*/g, "").replace(/^((?:@[^/]+\/)?[^/@]+)\/(\d[^_]*).*/, "$1@$2");
    const [keyName, version] = split(id);
    const name = textAt(entry, "name") ?? keyName;
    const { tarball, repo, directory, integrity } = asRecord(at(entry, "resolution"));
    const facts = { version, hashes: hashesIn(integrity), hasInstallScript: !!at(entry, "requiresBuild") };
    if (text(directory)) return { name, from: folder(path, String(directory)) };
    const address = text(tarball) ?? text(repo);
    return { ...(address ? resolved(name, name, version, address) : specified(name, "")), ...facts };
  });
  // A dependency can also be pointed at another package, or at a folder, where it is used.
  const users = locks.flatMap((lock) => [
    lock,
    ...["importers", "snapshots", "packages"].flatMap((key) => values(at(lock, key))),
  ]);
  const uses = users.flatMap((user) => dependencyKeys.slice(0, 3).flatMap((key) => entries(at(user, key))));
  const redirected = uses.flatMap(([name, use]): Package[] => {
    const version = (text(use) ?? textAt(use, "version") ?? "").replace(/\(.*/, "");
    if (version.startsWith("link:")) return [{ name, from: /^link:[/~]/.test(version) ? version : thisRepository }];
    return /^\/?(@?[\w./-]+)@\d/.test(version) && !/^\d[\w.-]*_/.test(version)
      ? [specified(name, `npm:${version.replace(/^\//, "")}`)]
      : [];
  });
  return { packages: [...packages, ...redirected] };
};

function berryLock(content: string): Package[] {
  const lock = entries(parseYaml(content, { ...yamlOptions, schema: "failsafe" }));
  return lock.flatMap(([descriptors, entry]) => {
    if (descriptors === "__metadata") return [];
    const [real, reference] = split(textAt(entry, "resolution") ?? "");
    const [spec = "", archive] = reference.split(/(?:::|&)__archiveUrl=/);
    const [version = "", checksum = ""] = [textAt(entry, "version"), textAt(entry, "checksum")];
    // The checksum's prefix names the cache's format.
    const hashes = checksum.includes("/") && spec.startsWith("npm:") ? [checksum.replace("/", ":")] : [];
    return descriptors.split(/, */).map((descriptor): Package => {
      const [name] = split(descriptor);
      if (spec.startsWith("workspace:")) return { name, from: thisRepository };
      if (archive) return resolved(name, real, version, decodeURIComponent(archive));
      return { ...specified(name, spec.replace(/^npm:/, `npm:${real}@`)), version, hashes };
    });
  });
}

function classicLock(content: string): Package[] {
  return content.split(/\n(?=[^\s#])/).flatMap((block) => {
    const [header = ""] = block.split("\n", 1);
    if (header.startsWith("#") || !header.trim()) return [];
    // Of two equal fields, Yarn takes the last.
    const field = (key: string) =>
      [...block.matchAll(new RegExp(`^ +"?${key}"?[: ]+"?([^"\\r\\n]*)`, "gm"))]
        .filter(([line]) => !line.startsWith("    "))
        .at(-1)?.[1];
    const [version = "", address] = [field("version"), field("resolved")];
    if (!version || /^ {2}"[^"\n]*\\/m.test(block)) throw new Error("This is not a lock file that Yarn wrote.");
    return header
      .replace(/"|:\s*$/g, "")
      .split(/, */)
      .map((descriptor) => {
        const [name, range] = split(descriptor);
        const [real] = range.startsWith("npm:") ? split(range.slice(4)) : [name];
        const source = address ? resolved(name, real, version, address) : specified(name, range);
        return { ...source, version, hashes: hashesIn(field("integrity")) };
      });
  });
}

export const yarnLock: ReadFormat = (content) => ({
  packages: /^__metadata:/m.test(content) ? berryLock(content) : classicLock(content),
});

export const bunLock: ReadFormat = (content) => {
  const errors: ParseError[] = [];
  const lock: unknown = parseJsonc(content, errors, { allowTrailingComma: true });
  if (errors.length > 0) throw new Error("This is not JSON.");
  const packages = entries(at(lock, "packages")).map(([key, entry]): Package => {
    const name = /(@[^/]+\/)?[^/]+$/.exec(key)?.[0] ?? key;
    const [id, address, , integrity] = values(entry);
    const [real, version] = split(text(id) ?? "");
    if (version.startsWith("workspace:")) return { name, from: thisRepository };
    if (/[:/]/.test(version)) return specified(name, version);
    const source = text(address)
      ? resolved(name, real, version, String(address))
      : specified(name, `npm:${real}@${version}`);
    return { ...source, version, hashes: hashesIn(integrity) };
  });
  return { packages, settings: settingsAt(lock, "trustedDependencies patchedDependencies") };
};

const dependencyKeys = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

/** An override names its package last, after any parents and before any range. */
const overridden = (key: string) => split(/(@[^/@>]+\/)?[^/>]+$/.exec(key.replace(/(?<=.)@[^/]*$/, ""))?.[0] ?? key)[0];

function overrides(tree: unknown, parent = ""): Package[] {
  return entries(tree).flatMap(([key, value]) => {
    const name = key === "." ? parent : overridden(key);
    if (typeof value !== "string") return overrides(value, name);
    // An alias is an ordinary way to add a package, but here it replaces one that others asked for.
    const { from, registry } = specified(name, value);
    return { name, from, registry: from === registry ? registry : undefined };
  });
}

const pnpmSettings = `patchedDependencies onlyBuiltDependencies onlyBuiltDependenciesFile neverBuiltDependencies allowBuilds
  dangerouslyAllowAllBuilds configDependencies packageExtensions pnpmfile globalPnpmfile registry registries ignoreScripts
  scriptShell nodeOptions httpsProxy strictSsl`;

const installHooks =
  "preinstall install postinstall prepublish preprepare prepare postprepare dependencies pnpm:devPreinstall";

const specs = (list: unknown) => entries(list).map(([name, spec]) => specified(name, text(spec) ?? ""));
const catalogs = (owner: unknown) => [at(owner, "catalog"), ...values(at(owner, "catalogs"))].flatMap(specs);

export const scriptsIn = (scripts: unknown): Record<string, string> =>
  Object.fromEntries(entries(scripts).map(([name, command]) => [name, [command].flat().map(text).join(" && ")]));

export const packageJson: ReadFormat = (content) => {
  const manifest: unknown = JSON.parse(content);
  const manager = textAt(manifest, "packageManager");
  const built = entries(at(manifest, "dependenciesMeta")).filter(([, meta]) => at(meta, "built") !== undefined);
  return {
    packages: [
      ...dependencyKeys.flatMap((key) => specs(at(manifest, key))),
      ...["overrides", "resolutions", "pnpm.overrides"].flatMap((key) => overrides(at(manifest, key))),
      ...[manifest, at(manifest, "workspaces")].flatMap(catalogs),
      ...(manager ? [specified(...split(manager))] : []),
    ],
    settings: [
      ...settingsAt(manifest, "trustedDependencies patchedDependencies publishConfig.registry gypfile"),
      ...settingsAt(manifest, pnpmSettings.replace(/\S+/g, "pnpm.$&")),
      ["dependenciesMeta", built],
    ],
    scripts: scriptsIn(at(manifest, "scripts")),
    hooks: installHooks.split(" "),
  };
};

/** pnpm reads this in place of `package.json`. Haskell's file of the same name lists its dependencies in another way. */
export const packageYaml: ReadFormat = (content, path) => {
  const fields = entries(parseYaml(content, yamlOptions)).filter(([, value]) => !Array.isArray(value));
  return packageJson(JSON.stringify(Object.fromEntries(fields)), path);
};

export const pnpmWorkspace: ReadFormat = (content) => {
  const workspace: unknown = parseYaml(content, yamlOptions);
  return {
    packages: [...overrides(at(workspace, "overrides")), ...catalogs(workspace)],
    settings: settingsAt(workspace, pnpmSettings),
  };
};

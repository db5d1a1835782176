import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { ConvergeError, messageOf } from "../../core/errors.js";

const gitleaksVersion = "8.30.1";

const programName = process.platform === "win32" ? "gitleaks.exe" : "gitleaks";

/** Where `installGitleaks` puts it. */
function installedPath(env: NodeJS.ProcessEnv): string {
  const cache =
    env.RUNNER_TOOL_CACHE || env.XDG_CACHE_HOME || env.LOCALAPPDATA || join(env.HOME || homedir(), ".cache");
  return resolve(cache, "converge", `gitleaks-${gitleaksVersion}-${process.arch}`, programName);
}

/** `GITLEAKS_PATH` is used unchecked, so that a wrong one is reported. */
export function findGitleaks(env: NodeJS.ProcessEnv): string | undefined {
  const named = env.GITLEAKS_PATH?.trim();
  if (named) return resolve(named);
  // A relative folder could be in the checkout under review.
  const folders = (env.PATH ?? env.Path ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return [installedPath(env), ...folders.map((folder) => join(folder, programName))].find((path) => existsSync(path));
}

interface Release {
  url: string;
  sha256: string;
}

const downloadSeconds = 20;

const checksums: Record<string, string> = {
  linux_x64: "551f6fc83ea457d62a0d98237cbad105af8d557003051f41f3e7ca7b3f2470eb",
  linux_arm64: "e4a487ee7ccd7d3a7f7ec08657610aa3606637dab924210b3aee62570fb4b080",
  darwin_x64: "dfe101a4db2255fc85120ac7f3d25e4342c3c20cf749f2c20a18081af1952709",
  darwin_arm64: "b40ab0ae55c505963e365f271a8d3846efbc170aa17f2607f13df610a9aeb6a5",
};

function pinnedRelease(): Release {
  const platform = `${process.platform}_${process.arch}`;
  const sha256 = checksums[platform];
  if (!sha256) throw new Error(`no release is pinned for ${platform}`);
  const archive = `v${gitleaksVersion}/gitleaks_${gitleaksVersion}_${platform}.tar.gz`;
  return { url: `https://github.com/gitleaks/gitleaks/releases/download/${archive}`, sha256 };
}

/** Gives the path of gitleaks, first downloading the release if there is none. */
export async function installGitleaks(env: NodeJS.ProcessEnv, release?: Release): Promise<string> {
  const found = findGitleaks(env);
  if (found) return found;
  const target = installedPath(env);
  try {
    await unpack(await download(release ?? pinnedRelease()), target);
    return target;
  } catch (error) {
    const cause = messageOf((error instanceof Error && error.cause) || error);
    throw new ConvergeError(
      `Could not install gitleaks ${gitleaksVersion}: ${cause}. Install it yourself, on PATH or at GITLEAKS_PATH.`,
    );
  }
}

async function download({ url, sha256 }: Release): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(downloadSeconds * 1000) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const archive = Buffer.from(await response.arrayBuffer());
  if (createHash("sha256").update(archive).digest("hex") !== sha256) {
    throw new Error("the download does not match its pinned checksum");
  }
  return archive;
}

/** Jobs can share a cache, so the program appears whole or not at all. */
async function unpack(archive: Buffer, target: string): Promise<void> {
  const { extract } = await import("tar");
  await mkdir(dirname(target), { recursive: true });
  const cwd = await mkdtemp(`${target}-`);
  try {
    const [file, program] = [join(cwd, "release.tar.gz"), join(cwd, basename(target))];
    await writeFile(file, archive);
    await extract({ file, cwd, preserveOwner: false }, [basename(target)]);
    await chmod(program, 0o755);
    await rename(program, target);
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

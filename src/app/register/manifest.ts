import { existsSync, readFileSync } from "node:fs";
import { BlockList, isIP } from "node:net";
import { parse } from "yaml";
import { z } from "zod";
import { ConvergeError, messageOf } from "../../core/errors.js";
import type { Setup } from "../settings.js";

const ManifestTemplate = z.looseObject({ default_permissions: z.looseObject({}) });
export type ManifestTemplate = z.infer<typeof ManifestTemplate>;

/** The working directory's app.yml, or else the one that comes with Converge. */
export function readTemplate(): ManifestTemplate {
  const text = readFileSync(existsSync("app.yml") ? "app.yml" : new URL("../app.yml", import.meta.url), "utf8");
  try {
    return ManifestTemplate.parse(parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? "it has no default_permissions" : messageOf(error).split("\n")[0];
    throw new ConvergeError(`app.yml is not an App's manifest (${cause}). Correct it, or start in another folder.`);
  }
}

/** GitHub refuses events with no webhook, and a webhook with no address even if it is inactive. So both are left out. */
export const manifestOf = (template: ManifestTemplate, redirectUrl: string, webhookUrl?: string): object => ({
  public: false,
  ...template,
  redirect_url: redirectUrl,
  hook_attributes: webhookUrl && { url: webhookUrl, active: true },
  default_events: webhookUrl && template.default_events,
});

function inRanges(...ranges: string[]): (host: string) => boolean {
  const list = new BlockList();
  const familyOf = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");
  for (const [address = "", bits] of ranges.map((range) => range.split("/"))) {
    list.addSubnet(address, Number(bits), familyOf(address));
  }
  return (host) => isIP(host) !== 0 && list.check(host, familyOf(host));
}

const isLoopbackIp = inRanges("127.0.0.0/8", "0.0.0.0/8", "::/127");
const isPrivateIp = inRanges(
  ...["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "fc00::/7", "fe80::/10"],
);

export const hostOf = (url: string): string => new URL(url).hostname.replace(/^\[|\]$|\.$/g, "");

export const isLoopback = (host: string): boolean => isLoopbackIp(host) || /(^|\.)localhost$/.test(host);

/** By the address alone. An Enterprise Server may be on the same private network. */
export function mayReach({ enterpriseUrl }: Pick<Setup, "enterpriseUrl">, url: string): boolean {
  const host = hostOf(url);
  const isPrivate = isIP(host) ? isPrivateIp(host) : /^[^.]+$|\.(local|internal|lan|home\.arpa)$/.test(host);
  return !isLoopback(host) && (!isPrivate || !!enterpriseUrl);
}

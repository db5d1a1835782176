import { posix } from "node:path";

// Where a package comes from, in words that stay the same when only its version changes.

export const defaultRegistry = "the default registry";
export const thisRepository = "this repository";

export const fromRegistry = (registry: string) => ({ from: registry, registry });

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

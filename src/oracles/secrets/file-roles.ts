import type { ChangedFile } from "../../core/change.js";
import { kindOf } from "../../triage/paths.js";
import { extensionOf, hasTextName } from "../languages.js";

/** `live` is source and config. `message` is a commit message, a description or a log. */
export type FileRole = "live" | "test" | "docs" | "vendored" | "lock" | "message";

const folder = (names: string) => new RegExp(String.raw`(^|/)[_.]*([\w-]*[_.-])?(${names})_*/`, "i");

const vendored =
  /(^|\/)(node_modules|bower_components|vendor(ed)?|third[_-]?party|site-packages)\/|\.min\.(js|css)$|\.svg$/;
const testFolders = String.raw`tests?([_-][\w-]*)? test(ing|data|utils?|helpers?|lib|kit|suite|cases|support|fixtures)
  specs? e2e fixtures? mocks? stubs? fakes? cassettes snapshots cypress playwright bench(es|marks?)? fuzz`;
const testFolder = folder(testFolders.replace(/\s+/g, "|"));
const testName = /(^|[/._-])(tests?|testing|fixtures?|mocks?|fakes?|stories|cy)([._-][^/]*)?$/i;
const docsFolder = folder("docs?|documentation|examples?|samples?|demos?|tutorials?");
const docsName = /(^|[/._-])(example|sample|openapi|swagger)s?([._-][^/]*)?$|\.(mdx|dist|template)$/i;

export function fileRoleOf(path: string): FileRole {
  if (path === "") return "message";
  const kind = kindOf(path);
  if (kind === "lock") return "lock";
  if (kind === "generated" || vendored.test(path)) return "vendored";
  if (kind === "test" || testFolder.test(path) || testName.test(path)) return "test";
  return kind === "docs" || docsFolder.test(path) || docsName.test(path) ? "docs" : "live";
}

const credentialsName =
  /(^|\/)(\.env(rc|\.[\w.]+)?|[\w.-]+\.(env|tfvars)|\.(npmrc|netrc|pypirc|pgpass)|\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini))?)$/i;

/** A file in which people keep real credentials, whichever folder it is in. */
export const holdsCredentials = (path: string): boolean =>
  credentialsName.test(path) && !testName.test(path) && !docsName.test(path);

const keyStore = /\.(p12|pfx|jks|keystore|bks|kdbx|keytab|key|p8|pk8)$/i;
const moreText = /\.(config|log|reg|rdp|resx|\w\wproj|props|ps[dm]1|vbs?|tsv|pubxml|publishsettings)$/i;

/** Why a file that may hold a secret could not be scanned. An image, a font or an archive is let through. */
export function whyUnreadable({ path, status, opaque }: ChangedFile): string[] {
  if (status === "removed" || !opaque) return [];
  if (opaque === "too-large") return [`${path} is too large`];
  if (keyStore.test(path)) return [`${path} is named like a store of private keys`];
  const isText = hasTextName(path) || moreText.test(path) || credentialsName.test(path);
  const isBareName = extensionOf(path) === "" && fileRoleOf(path) !== "test" && !path.endsWith(".DS_Store");
  return isText || isBareName ? [`${path} is named like text but holds binary data`] : [];
}

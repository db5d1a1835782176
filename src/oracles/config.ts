import { placeProblem } from "../config/layers.js";
import { configProblem } from "../config/parse.js";
import { pathsOf } from "../core/change.js";
import { configPaths, looksLikeConfig } from "../core/policy.js";
import { lintSource } from "./lint/index.js";
import type { Oracle } from "./oracle.js";

/** Once merged, a broken config would stop the gate for every pull request. */
export const config: Oracle = {
  source: lintSource,
  hidesOthers: true,
  async check({ change, policy, reader }) {
    const changed = change.files.filter((file) => pathsOf(file).some(looksLikeConfig));
    if (changed.length === 0) return {};
    const present = changed.filter(({ status }) => status !== "removed").map(({ path }) => path);
    const texts = await reader.read(present, { utf8: true });
    const merged = new Map(policy);
    for (const path of changed.flatMap(pathsOf)) merged.delete(path);
    for (const path of present) merged.set(path, texts.get(path) ?? "\0");

    const title = "The new Converge config is not valid";
    const findings = changed.flatMap(({ path, hunks, key }) => {
      const detail = (configPaths.includes(path) && configProblem(merged.get(path))) || placeProblem(merged);
      const line = hunks[0]?.newStart ?? 1;
      return detail ? { subject: `${detail} ${key}`, path, line, blocking: true, title, detail } : [];
    });
    return { findings };
  },
};

import { config } from "./config.js";
import { linkedGuidelines } from "./guidelines.js";
import { installs } from "./installs/index.js";
import { leftovers } from "./leftovers.js";
import { lint } from "./lint/index.js";
import type { FindingSource, Oracle } from "./oracle.js";
import { toolReports } from "./reports.js";
import { secrets } from "./secrets/index.js";

/** Every oracle that checks a diff. To add one, write a file that exports an `Oracle`, and list it here. */
export const oracleTable: Oracle[] = [
  secrets, // in the files, the history and the description
  config, // Converge's own config stays valid
  linkedGuidelines, // files that the guidelines link to or import
  leftovers, // conflict markers, focused tests and unfinished proofs
  lint, // syntax errors and likely mistakes
  toolReports, // what the repository's own linters report
  installs, // changes to what is installed or run
];

/** The oracles' sources, by the name that a finding holds. The project's commands and the panel are not among them. */
export const oracleSources: ReadonlyMap<string, FindingSource> = new Map(
  oracleTable.flatMap(({ source }) => (source ? [[source.name, source]] : [])),
);

import type { SandboxPaths } from "./checkout.js";
import type { Toolchains } from "./toolchains.js";

/** What one confined run may see and write. */
export interface Confinement extends SandboxPaths {
  /** Holds the copy and all else that is thrown away after the run. */
  folder: string;
  /** Besides the copy. */
  writable: string[];
  /** The user's home and temporary folders. */
  closed: string[];
  /** Relative to the tree. */
  dependencies: string[];
  toolchains: Toolchains;
  /** How many the run has. */
  commands: number;
}

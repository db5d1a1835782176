/** The whole new text of each file that a fix changes or adds, and null for each that it deletes. */
export type Patch = Overlay;

export interface Execution {
  passed: boolean;
  /** Null where a signal ended it. */
  exitCode: number | null;
  /** How it ended, in words: "exited with 1". */
  ending: string;
  /** The end of what it printed. Not yet redacted. */
  output: string;
  /** The lines that matched `watch`, from all that it printed. Not yet redacted. */
  matches: string[];
}

/** A patch in which null deletes a file. */
export type Overlay = ReadonlyMap<string, string | null>;

/** The names of what the user has and the sandbox lacks. */
export interface Missing {
  /** Ignored by git. A folder ends in "/". */
  files: string[];
  variables: string[];
}

/** A throwaway copy of one commit, in which the repository's own commands can run. */
export interface Sandbox {
  /** Runs the commands in order on the commit plus `patch`. No call sees what an earlier call left behind. */
  run(commands: string[], timeoutSeconds: number, patch?: Overlay, watch?: RegExp): Promise<Execution[]>;
  /** Like `run`, for code that a model wrote: no network, credentials or `.git`. It throws `whyCannotConfine`, if any. */
  runConfined(commands: string[], timeoutSeconds: number, patch?: Overlay, watch?: RegExp): Promise<Execution[]>;
  /** Why model-written code may not run here, and the fix, in one sentence. */
  whyCannotConfine(): Promise<string | undefined>;
  /** What the last run did without. A folder that its commands built is not missing. */
  missing(): Promise<Missing>;
  dispose(): Promise<void>;
}

/** With this variable the operator lets model-written code run where there is no sandbox. */
export const unconfinedVariable = "CONVERGE_ALLOW_UNCONFINED";

/** Whether a path names, in the one way that git would, something inside the repository and outside `.git`. */
export const isRepositoryPath = (path: string): boolean =>
  !/[\\\p{Cc}\p{Cf}]|^[a-z]:/iu.test(path) && path.split("/").every((part) => !/^(\.*|\.git|git~1)[. ]*$/i.test(part));

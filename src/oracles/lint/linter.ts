export interface Source {
  path: string;
  text: string;
}

export interface Problem {
  line: number;
  message: string;
  /** Absent for a syntax error. */
  rule?: string;
}

/** Gives the problems of each source, in order. It sees text alone, never the repository's config. */
export type Linter = (sources: Source[]) => Promise<Problem[][]> | Problem[][];

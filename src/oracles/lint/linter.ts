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

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

/** Helm, Jinja, ERB and the like fill such a file in before anything parses it. `${{` is GitHub's, and plain YAML. */
export const isTemplate = (text: string): boolean => /(?<!\$)\{\{[-~\s]*[\w.$/#]|\{%|<%/.test(text);

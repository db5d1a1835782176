/** A `problem` stops Converge from doing its job. With a `note` it works, but could do better. */
export type Diagnosis = { topic: string; finding: string } & (
  { level: "ok" } | { level: "note" | "problem"; fix: string }
);

export const diagnosing = (topic: string) => ({
  ok: (finding: string): Diagnosis => ({ topic, level: "ok", finding }),
  note: (finding: string, fix: string): Diagnosis => ({ topic, level: "note", finding, fix }),
  problem: (finding: string, fix: string): Diagnosis => ({ topic, level: "problem", finding, fix }),
});

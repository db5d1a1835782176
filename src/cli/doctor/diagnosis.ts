/** A `problem` stops Converge from doing its job. With a `note` it works, but could do better. */
export type Diagnosis = { topic: string; finding: string } & (
  { level: "ok" } | { level: "note" | "problem"; cure: string }
);

export const diagnosing = (topic: string) => ({
  ok: (finding: string): Diagnosis => ({ topic, level: "ok", finding }),
  note: (finding: string, cure: string): Diagnosis => ({ topic, level: "note", finding, cure }),
  problem: (finding: string, cure: string): Diagnosis => ({ topic, level: "problem", finding, cure }),
});

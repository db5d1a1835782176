import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";

export type Metrics = ReturnType<typeof openMetrics>;

/** Runs report from their own thread, and read nothing back. */
export type RunMetrics = Record<"runs" | "requests" | "tokens", Pick<Counter, "inc">> & {
  seconds: Pick<Histogram, "observe">;
};

/** No label names a repository: anyone who can reach the port can read these. */
export function openMetrics() {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const about = <L extends string>(name: string, help: string, ...labelNames: L[]) => ({
    name: `converge_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  return {
    registry,
    deliveries: new Counter(about("deliveries_total", "Webhook deliveries, by what became of them.", "result")),
    runs: new Counter(about("runs_total", "Runs, by subject and result.", "kind", "result")),
    seconds: new Histogram({
      ...about("run_seconds", "How long runs take.", "kind"),
      buckets: [0.1, 0.5, 1, 2, 5, 15, 60, 300, 900],
    }),
    requests: new Counter(about("github_requests_total", "Requests to GitHub, by HTTP status.", "status")),
    tokens: new Counter(about("model_tokens_total", "Model tokens used.")),
    jobs: new Gauge(about("jobs", "Jobs that are queued or running, in all processes.", "state")),
  };
}

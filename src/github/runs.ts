import { z } from "zod";
import { get, type GitHub } from "./client.js";
import { statusOf } from "./errors.js";

export async function isRunning(github: GitHub, runId: number): Promise<boolean> {
  try {
    const Run = z.object({ status: z.string().nullable() });
    const run = await get(github, "GET /repos/{owner}/{repo}/actions/runs/{run_id}", { run_id: runId }, Run);
    return run.status === "in_progress";
  } catch (error) {
    if (statusOf(error) === 404) return false;
    throw error;
  }
}

import type { GitHub } from "./client.js";
import { statusOf } from "./errors.js";

export async function isRunning({ client, repo }: GitHub, runId: number): Promise<boolean> {
  try {
    const { data } = await client.request("GET /repos/{owner}/{repo}/actions/runs/{run_id}", {
      ...repo,
      run_id: runId,
    });
    return data.status === "in_progress";
  } catch (error) {
    if (statusOf(error) === 404) return false;
    throw error;
  }
}

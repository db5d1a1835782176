import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import type { Check } from "../core/snapshot.js";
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

const keptCharacters = 500_000;

/** Whole lines from the end of a log, which can be far larger than is worth holding. */
async function endOf(stream: ReadableStream<Uint8Array>): Promise<string> {
  let text = "";
  for await (const chunk of stream.pipeThrough(new TextDecoderStream())) text = (text + chunk).slice(-keptCharacters);
  return text.length < keptCharacters ? text : text.replace(/^[^\n]*\n?/, "");
}

/** What a job printed up to its last error, not yet redacted. Only Actions keeps logs, and only for a time. */
export async function readLog({ client, repo }: GitHub, check: Check): Promise<string | undefined> {
  if (check.kind !== "job" || !check.run) return undefined;
  const parameters = { ...repo, job_id: check.id, request: { parseSuccessResponseBody: false } };
  const response = await client
    .request("GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs", parameters)
    .catch((error: unknown) => {
      if (statusOf(error) !== 404 && statusOf(error) !== 410) throw error;
    });
  if (!response?.data) return undefined;

  const log = stripVTControlCharacters(await endOf(response.data as ReadableStream<Uint8Array>));
  const lines = log.split(/\r?\n/).map((line) => line.replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /, ""));
  const lastError = lines.findLastIndex((line) => line.startsWith("##[error]"));
  const upToError = lastError < 0 ? lines : lines.slice(0, lastError + 1);
  return upToError.join("\n").trim() || undefined;
}

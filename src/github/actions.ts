import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import type { Check } from "../core/snapshot.js";
import { get, type GitHub } from "./client.js";
import { ignoreStatus } from "./errors.js";

const WorkflowRun = z.object({ status: z.string().nullable() });

export async function isRunning(github: GitHub, runId: number): Promise<boolean> {
  const route = "GET /repos/{owner}/{repo}/actions/runs/{run_id}";
  return (await get(github, route, { run_id: runId }, WorkflowRun).catch(ignoreStatus(404)))?.status === "in_progress";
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
  const route = "GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs";
  const response = await client.request(route, parameters).catch(ignoreStatus(404, 410));
  if (!response?.data) return undefined;

  const log = stripVTControlCharacters(await endOf(response.data as ReadableStream<Uint8Array>));
  const lines = log.split(/\r?\n/).map((line) => line.replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /, ""));
  const lastError = lines.findLastIndex((line) => line.startsWith("##[error]"));
  const upToError = lastError < 0 ? lines : lines.slice(0, lastError + 1);
  return upToError.join("\n").trim() || undefined;
}

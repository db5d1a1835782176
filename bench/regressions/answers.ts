import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z, type ZodType } from "zod";
import { digest } from "../../src/core/digest.js";
import { unlessThrown } from "../../src/core/errors.js";
import { modelsFrom } from "../../src/models/index.js";
import type { Models } from "../../src/models/types.js";
import { httpError, startModels } from "../../test/support/models.js";
import { readingSteps } from "./calls.js";

// Models whose answers are files, for a model that has no API.

const vendors = ["anthropic", "openai", "gemini"];
const seats = [...vendors, "verify", "bare", "judge"];

const seatOf = (step: string, vendor: string) =>
  readingSteps.includes(step) ? vendor : ({ bare: "bare", match: "judge" }[step] ?? "verify");

function faultIn(text: string, schema: ZodType): string | undefined {
  const json = unlessThrown((): unknown => JSON.parse(text));
  if (json === undefined) return "It is not JSON.";
  const { error } = schema.safeParse(json);
  return error && z.prettifyError(error);
}

export async function serveAnswers(dir: string) {
  for (const seat of seats) mkdirSync(join(dir, seat), { recursive: true });
  const questions: { seat: string; schema: ZodType; isWaiting?: boolean }[] = [];
  const waiting = new Set<string>();
  const malformed = new Map<string, string>();

  function answer({ vendor, model, text, schema }: { vendor: string; model: string; text: string; schema: unknown }) {
    const question = questions[Number(model.split("@").at(-1))]!;
    const request = `${text}\n\n=== The answer's JSON schema ===\n${JSON.stringify(schema)}\n`;
    const name = join(dir, question.seat, digest([vendor, request], 12));
    writeFileSync(`${name}.txt`, request);
    if (existsSync(`${name}.json`)) {
      const given = readFileSync(`${name}.json`, "utf8").trim();
      const fault = faultIn(given, question.schema);
      if (!fault) return given;
      malformed.set(`${name}.json`, fault);
    }
    waiting.add(`${name}.txt`);
    question.isWaiting = true;
    // No SDK tries a 404 again.
    return httpError(404);
  }

  const server = await startModels(answer, { lasting: true });
  const served = modelsFrom(server.env(...vendors) as NodeJS.ProcessEnv);

  /** A call with no answer yet never returns, so nothing is asked because of it. The calls beside it go on. */
  const modelsFor = (onWait: () => void): Models => ({
    available: served.available,
    open(allowance) {
      const budget = served.open(allowance);
      return {
        ...budget,
        async ask(model, prompt) {
          const index = questions.push({ seat: seatOf(prompt.name, model.vendor), schema: prompt.schema }) - 1;
          // Not every vendor's request names the step, so the model's name carries the question's number.
          const reply = await budget.ask({ ...model, name: `${model.name}@${index}` }, prompt);
          if (!questions[index]?.isWaiting) return reply;
          onWait();
          return new Promise<never>(() => {});
        },
      };
    },
  });

  /** Removes the unanswered requests that this run did not ask, and counts those that it did. */
  function finish() {
    const counts = seats.map((seat) => {
      const requests = readdirSync(join(dir, seat))
        .filter((name) => name.endsWith(".txt"))
        .map((name) => join(dir, seat, name));
      for (const path of requests) if (!waiting.has(path) && !existsSync(path.replace(/txt$/, "json"))) rmSync(path);
      return `${seat} ${requests.filter((path) => waiting.has(path)).length}`;
    });
    return {
      waiting: `Requests that wait in ${dir}: ${counts.join(", ")}`,
      problems: [
        ...[...malformed].map(([path, fault]) => `Malformed answer ${path}: ${fault}`),
        ...(server.violations as string[]),
      ],
    };
  }

  return { modelsFor, finish };
}

import type { Allowance, Prompt } from "./types.js";
import type { Endpoint } from "./vendors.js";

/** Everything that goes to a model or comes back from one passes through here. */
export function redactionFor({ redact, scrub }: Allowance, endpoints: Endpoint[]) {
  const withoutKeys = (text: string) =>
    endpoints.reduce((rest, { key }) => (key ? rest.replaceAll(key, "[key]") : rest), text);
  return {
    async prompt<T>(prompt: Prompt<T>): Promise<Prompt<T>> {
      const [context, task] = await Promise.all([scrub(prompt.context), scrub(prompt.task)]);
      return { ...prompt, system: redact(prompt.system), context: redact(context), task: redact(task) };
    },
    /** Redacting after parsing also finds a secret that JSON's escapes would have hidden. */
    parseAnswer: (json: string): unknown =>
      JSON.parse(json, (_, value: unknown) => (typeof value === "string" ? redact(value) : value)),
    /** A vendor's or an error's message, which can quote an API key. */
    message: (text: string) => redact(withoutKeys(text)),
  };
}

export type Redaction = ReturnType<typeof redactionFor>;

import { countTokens } from "gpt-tokenizer";
import { z } from "zod";
import type { Budget, ModelAnswer, Prompt } from "../../src/models/types.js";

export interface Call {
  step: string;
  model: string;
  /** The same question again, with the code that the model asked for. */
  isFollowUp: boolean;
  inputTokens: number;
  outputTokens: number;
  answer: ModelAnswer<unknown>;
}

/** The steps in which a critic reads the change. */
export const readingSteps = ["scout", "review"];

const tokensIn = (text: string) => countTokens(text, { disallowedSpecial: new Set() });

/** A budget that notes each call, with its tokens by one tokenizer whatever the vendor. */
export function recorded(budget: Budget): { budget: Budget; calls: Call[] } {
  const calls: Call[] = [];
  const answered: (Prompt<unknown> & { model: string })[] = [];
  const ask: Budget["ask"] = async (model, prompt) => {
    const { name, system, context, task, schema } = prompt;
    const isFollowUp = answered.some(
      (old) => old.model === model.name && old.name === name && old.context === context && task.startsWith(old.task),
    );
    const answer = await budget.ask(model, prompt);
    answered.push({ ...prompt, model: model.name });
    const sent = [system, context, task, JSON.stringify(z.toJSONSchema(schema, { io: "input" }))].join("\n\n");
    const outputTokens = answer.ok ? tokensIn(JSON.stringify(answer.value)) : 0;
    calls.push({ step: name, model: model.name, isFollowUp, inputTokens: tokensIn(sent), outputTokens, answer });
    return answer;
  };
  return { budget: { ...budget, ask }, calls };
}

/** A list in a call's answer, where its step has one of that name. */
export function listIn({ answer }: Call, field: "findings" | "need"): unknown[] {
  return (answer.ok && z.object({ [field]: z.array(z.unknown()) }).safeParse(answer.value).data?.[field]) || [];
}

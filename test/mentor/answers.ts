export const isAdvice = (call) => "pace" in call.schema.properties;

export const advice = (changes = {}) => ({
  outcome: "no_try",
  misunderstanding: null,
  isRepeat: false,
  pace: { advice: "Stay here." },
  method: { advice: "Use an example.", style: "tour" },
  depth: { advice: "Keep it brief.", level: "intermediate" },
  strategy: "Try one small input",
  ...changes,
});

export const written = () => ({ text: "Think of a page that is not full.", question: "What would you change?" });

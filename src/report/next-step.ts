import { decidingGates, type HumanStep, type Report } from "../core/report.js";

interface Option {
  label: string;
  command?: string;
}

export interface Question {
  text: string;
  /** The recommended one first. */
  options: Option[];
}

const signOff = { label: "Read it, then submit an approving review or comment", command: "/converge approve <reason>" };
const hold = { label: "Keep it from merging for now", command: "/converge hold <reason>" };
const refresh = { label: "Have Converge look again", command: "/converge status" };

const noId = "<id>";

function questionFor(remedy: HumanStep, findingId: string): Question {
  const dismiss = { label: "If it is fixed or wrong, clear it", command: `/converge dismiss ${findingId} <reason>` };
  switch (remedy) {
    case "release":
      return { text: "Can the hold be lifted?", options: [{ label: "Lift it", command: "/converge release" }] };
    case "run-ci":
      return {
        text: "Can you get CI to finish on this head?",
        options: [
          {
            label: "Approve or re-run it from the Checks tab. If Converge misses that, comment",
            command: refresh.command,
          },
          {
            label: "If it cannot run, take it out of the required checks or add it to `checks.ignore`, then comment",
            command: refresh.command,
          },
          hold,
        ],
      };
    case "waive-ci":
      return {
        text: "Can this merge without that result from CI?",
        options: [
          { label: "Yes: sign off this head, with a new approving review or the comment", command: signOff.command },
          { label: "No: get CI to report, by a new push if need be, then comment", command: refresh.command },
        ],
      };
    case "refresh":
      return {
        text: "Does it merge cleanly?",
        options: [refresh, { label: "If GitHub still does not say, sign it off", command: signOff.command }],
      };
    case "grant-round":
      return {
        text: "Should the panel have one more round?",
        options: [
          { label: "Grant it, with sign-off rights", command: "/converge review" },
          findingId === noId ? signOff : dismiss,
          hold,
        ],
      };
    case "recheck":
      return {
        text: `Is finding \`${findingId}\` fixed?`,
        options: [{ label: "Have the panel check", command: "/converge" }, dismiss],
      };
    case "convene":
      return {
        text: "Should the panel review this?",
        options: [{ label: "Convene it", command: "/converge" }, signOff, hold],
      };
    case "settle":
      return {
        text: `Is finding \`${findingId}\` a real defect?`,
        options: [
          { label: "Yes: have a fix proposed", command: `/converge fix ${findingId}` },
          { label: "No, or no longer: clear it", command: `/converge dismiss ${findingId} <reason>` },
          { label: "Not sure: have it explained", command: `/converge explain ${findingId}` },
        ],
      };
    case "sign-off":
      return { text: "Is this change safe to merge?", options: [signOff, hold] };
    case "approve":
      return {
        text: "Will a reviewer approve this?",
        options: [{ label: "Submit an approving review on GitHub" }, hold],
      };
  }
}

/** Whatever a sign-off cannot clear is asked first. */
const inOrder: HumanStep[] = [
  "release",
  "run-ci",
  "waive-ci",
  "refresh",
  "settle",
  "recheck",
  "grant-round",
  "convene",
  "approve",
  "sign-off",
];

/** The Return-Gate: the one thing that is left to ask a person. */
export function questionOf(report: Report): Question | undefined {
  const remedies = decidingGates(report).flatMap((gate) => (gate.state === "needs-human" ? gate.remedy : []));
  const remedy = inOrder.find((each) => remedies.includes(each));
  const major = report.findings.find(({ source, severity }) => source === "panel" && severity === "high");
  return remedy && questionFor(remedy, major?.id ?? noId);
}

import { z } from "zod";
import { globsIn, isQuoted, unquote } from "./globs.js";
import { severities } from "../core/finding.js";

const name = z.string().trim().min(1);
/** A quote at one end only is part of the name. */
const quotable = name.overwrite((text) => (isQuoted(text) ? unquote(text) : text)).min(1);
const names = (description: string) => z.array(quotable).default([]).describe(description);
/** A nested list is matched by itself. */
const globs = (description: string) =>
  z
    .array(
      quotable.refine(
        (text) => !/^\^|\$$/.test(text),
        "that is a regular expression, so write a glob such as `src/**`",
      ),
    )
    .default([])
    .describe(description)
    .overwrite((typed) => typed.flatMap(globsIn)) as z.ZodDefault<z.ZodType<(string | string[])[]>>;
const accounts = (description: string) =>
  z
    .array(quotable.refine((account) => !account.includes("/"), "a team cannot be named here, so list its members"))
    .overwrite((typed) =>
      typed
        .flatMap((each) => each.split(/[\s,;]+/))
        .map(unquote)
        .filter(Boolean),
    )
    .default([])
    .describe(description);
const whole = (min: number, max: number, fallback: number, description: string) =>
  z.int().min(min).max(max).default(fallback).describe(description);
const rate = (fallback: number, description: string) =>
  z.number().min(0).max(1).default(fallback).describe(description);
const command = (description: string) => name.optional().describe(description);

export const lenses = ["correctness", "security", "performance", "ux"] as const;

export const Config = z.strictObject({
  sensitivity: z
    .union([z.enum(["low", "normal", "high"]), z.number().min(0).max(1)])
    .default("normal")
    .describe("How readily the panel sits: `low`, `normal`, `high`, or the risk (0 to 1) from which it does."),
  sensitivePaths: globs("Globs that convene the panel at any size, on top of the built-in ones."),
  ignore: globs("Globs that the panel does not read and risk does not count. Oracles and G8 still see them."),
  instructions: z
    .array(z.strictObject({ path: name, text: name }))
    .overwrite((typed) => typed.flatMap(({ path, text }) => globsIn(path).map((each) => ({ path: each, text }))))
    .default([])
    .describe("Extra guidance for the critics: a list of `path` (a glob) and `text`."),
  noise: z
    .strictObject({
      maxComments: whole(0, 30, 5, "Inline comments in one review."),
      minSeverity: z.enum(severities).default("medium").describe("Milder findings stay in the summary."),
    })
    .prefault({}),
  panel: z
    .strictObject({
      seats: z
        .array(z.strictObject({ model: name, lens: z.enum(lenses).optional() }))
        .max(6)
        .default([])
        .describe("The critics: a list of `model` (`vendor:name`) and an optional `lens`. Empty seats a default trio."),
      maxRounds: whole(
        1,
        50,
        6,
        "Panel rounds that may leave a finding open on one pull request, after which a person decides.",
      ),
      tokenBudget: whole(
        1000,
        100_000_000,
        1_500_000,
        "Tokens for one pull request, shared with fix, select and explain.",
      ),
      maxMinutes: whole(1, 60, 10, "Time for one round or command."),
      debateMaxRounds: whole(0, 10, 5, "Rounds of one debate; 0 turns debate off."),
    })
    .prefault({}),
  checks: z
    .strictObject({
      required: names("Checks that must report and pass, on top of those the branch requires."),
      ignore: names("Names of checks that never count, unless required."),
      graceSeconds: whole(0, 600, 20, "How long after a head's first check the others may take to register."),
      deadlineMinutes: whole(1, 10_080, 120, "How long to wait for checks before asking a person."),
    })
    .prefault({}),
  bots: z
    .strictObject({
      expected: accounts("Review bots that must have reviewed the head."),
      deadlineMinutes: whole(1, 10_080, 30, "How long to wait for them before asking a person."),
    })
    .prefault({}),
  signOff: z
    .strictObject({
      accounts: accounts("When set, only these accounts have sign-off rights. They still need write access."),
    })
    .prefault({}),
  humanDomain: z
    .strictObject({
      paths: globs("Globs that need a sign-off, on top of the built-in ones."),
      exemptBots: accounts("Bots whose version-only bumps need no sign-off."),
    })
    .prefault({}),
  commands: z
    .strictObject({
      compile: command("Shell command that builds or type-checks the project."),
      test: command("Shell command that runs its tests."),
      lint: command("Shell command that runs its linter."),
      timeoutSeconds: whole(1, 7200, 600, "Time for each command."),
    })
    .prefault({}),
  repair: z
    .strictObject({
      maxRounds: whole(1, 10, 4, "Rounds of REFINE."),
      candidates: whole(2, 8, 4, "Candidates in SELECT."),
      successRates: z
        .strictObject({
          leftovers: rate(0.9, "The fixer's assumed success rate on conflict markers and focused tests."),
          lint: rate(0.9, "The same for lint and compile errors."),
          test: rate(0.75, "The same for a failing test or check."),
          panel: rate(0.6, "The same for a panel finding."),
          proof: rate(0.45, "The same for a Lean `sorry`."),
        })
        .prefault({}),
    })
    .prefault({}),
  autoMerge: z
    .union([z.literal(false), z.enum(["merge", "squash", "rebase"])])
    .default(false)
    .describe("On `pass`, turn on GitHub's auto-merge with this method: `merge`, `squash` or `rebase`."),
  label: name.max(50).default("converge: needs human").describe("The label set while a maintainer must decide."),
});
export type Config = z.infer<typeof Config>;

export const defaultConfig: Config = Config.parse({});

export const hasCommands = ({ commands }: Config): boolean =>
  Boolean(commands.compile ?? commands.test ?? commands.lint);

import { lenses, type Config } from "../config/schema.js";
import type { Authorship } from "../core/diff-summary.js";
import { brandsOf, independentOf, inTurn, keyHint, onePerBrand, resolveModel } from "../models/choose.js";
import type { Model } from "../models/types.js";

export type Lens = (typeof lenses)[number];

/** A critic's place on the panel: a model, and the kind of defect that it looks for. */
type Seat = { model: Model; lens: Lens };
type SeatRequest = { model: Model; lens?: Lens };

/** `models` are for Verify, debates, the board and the cascade. An "advice" panel can neither block nor clear. */
export type Panel = { seats: Seat[]; models: Model[]; notes: string[] } & (
  { kind: "independent" } | { kind: "advice"; why: string }
);
export type Seating = Panel | { kind: "none"; why: string };

/** Gives each request its lens, or the least used one. A model never gets the same lens twice. */
function assignLenses(requests: SeatRequest[]): Seat[] {
  const seats: Seat[] = [];
  for (const { model, lens: requested } of requests) {
    const uses = (lens: Lens) => [...seats, ...requests].filter((other) => other.lens === lens).length;
    const choices = requested ? [requested] : lenses.toSorted((a, b) => uses(a) - uses(b));
    const isFree = (lens: Lens) => !seats.some((other) => other.model.name === model.name && other.lens === lens);
    const lens = choices.find(isFree);
    if (lens) seats.push({ model, lens });
  }
  return seats;
}

function configuredSeats(available: Model[], config: Config): { requests: SeatRequest[]; notes: string[] } {
  const requests: SeatRequest[] = [];
  const notes: string[] = [];
  for (const { model: spec, lens } of config.panel.seats) {
    const model = resolveModel(available, spec);
    if (model) requests.push({ model, lens });
    else notes.push(`${spec} is in panel.seats, but did not review: no key for it is set.`);
  }
  return { requests, notes };
}

function seatsFrom(requests: SeatRequest[], models: Model[]): Seat[] {
  if (requests.length === 0) return assignLenses(inTurn(onePerBrand(models), 3).map((model) => ({ model })));
  const seats = assignLenses(requests);
  // One critic alone can never cover a change, so it gets a second seat with another lens.
  const alone = seats.filter(({ model }) => models.includes(model)).length < 2;
  return alone ? assignLenses([...seats, ...models.slice(0, 1).map((model) => ({ model }))]) : seats;
}

function whyOnlyAdvice(independent: Model[], authorship: Authorship): string | undefined {
  const brands = brandsOf(independent.filter((model) => model.trusted));
  if (independent.length === 0)
    return `Every available model is of the author's own brand (${authorship.brands.join(", ")})`;
  if (brands.length === 0) return "The only independent models are small or unknown, so they cannot pass a change";
  if (authorship.hidden && brands.length < 2)
    return "The author's AI tool does not name its model, so two brands must review";
  return undefined;
}

/** No brand reviews its own work, and only trusted models can clear a change. */
export function seatPanel(available: Model[], authorship: Authorship, config: Config): Seating {
  if (available.length === 0) return { kind: "none", why: `No model key is set. ${keyHint(authorship.brands)}` };

  const { requests, notes } = configuredSeats(available, config);
  const pool = requests.length > 0 ? requests.map(({ model }) => model) : available;
  const independent = independentOf(pool, authorship.brands);
  const trusted = independent.filter((model) => model.trusted);
  const admitted = independent.length > 0 ? independent : pool;
  const models = trusted.length > 0 ? trusted : admitted;
  const granted = requests.filter(({ model }) => admitted.includes(model));
  const seats = seatsFrom(granted, models);

  for (const { model } of requests.filter((request) => !granted.includes(request)))
    notes.push(`${model.name} is in panel.seats, but did not review: its brand wrote this change.`);
  const brands = brandsOf(seats.map(({ model }) => model));
  if (brands.length === 1)
    notes.push(`The critics were all of one brand (${brands.join()}), each with a different focus.`);

  const reason = whyOnlyAdvice(independent, authorship);
  if (!reason) return { kind: "independent", seats, models, notes };
  const fix =
    requests.length > 0
      ? "Add a trusted model of another brand to `panel.seats`."
      : keyHint([...authorship.brands, ...brandsOf(trusted)]);
  return { kind: "advice", seats, models, notes, why: `${reason}. ${fix}` };
}

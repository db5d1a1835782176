import { lenses, type Config } from "../config/schema.js";
import type { Authorship } from "../core/triage.js";
import { brandsOf, inTurn, keyHint, onePerBrand, resolveModel } from "../models/choose.js";
import type { Model } from "../models/types.js";
import { isIndependent } from "../triage/guard.js";

export type Lens = (typeof lenses)[number];

export interface Seat {
  model: Model;
  lens: Lens;
}

interface Panel {
  seats: Seat[];
  /** The models that verify, debate, and sit on the board and in the cascade. */
  bench: Model[];
  notes: string[];
}

export type Seated = Panel & ({ kind: "independent" } | { kind: "advice"; why: string });
export type Seating = Seated | { kind: "none"; why: string };

type Wish = { model: Model; lens?: Lens };

/** Gives each wish its lens, or the least used one. A model never sits twice with one lens. */
function seat(wishes: Wish[]): Seat[] {
  const seats: Seat[] = [];
  for (const { model, lens: wished } of wishes) {
    const uses = (lens: Lens) => [...seats, ...wishes].filter((other) => other.lens === lens).length;
    const choices = wished ? [wished] : lenses.toSorted((a, b) => uses(a) - uses(b));
    const isFree = (lens: Lens) => !seats.some((other) => other.model.name === model.name && other.lens === lens);
    const lens = choices.find(isFree);
    if (lens) seats.push({ model, lens });
  }
  return seats;
}

function configured(available: Model[], config: Config): { wishes: Wish[]; notes: string[] } {
  const wishes: Wish[] = [];
  const notes: string[] = [];
  for (const { model: spec, lens } of config.panel.seats) {
    const model = resolveModel(available, spec);
    if (model) wishes.push({ model, lens });
    else notes.push(`The configured seat ${spec} stayed empty: no key for it is set.`);
  }
  return { wishes, notes };
}

function seatsFrom(wishes: Wish[], bench: Model[]): Seat[] {
  if (wishes.length === 0) return seat(inTurn(onePerBrand(bench), 3).map((model) => ({ model })));
  const seats = seat(wishes);
  // One critic alone can never cover a change, so it sits again with another lens.
  const alone = seats.filter(({ model }) => bench.includes(model)).length < 2;
  return alone ? seat([...seats, ...bench.slice(0, 1).map((model) => ({ model }))]) : seats;
}

function whyOnlyAdvice(outsiders: Model[], authorship: Authorship): string | undefined {
  const brands = brandsOf(outsiders.filter((model) => model.trusted));
  if (outsiders.length === 0)
    return `Every model at hand is of the author's own brand (${authorship.brands.join(", ")})`;
  if (brands.length === 0) return "The only independent models at hand are small or unknown";
  if (authorship.hidden && brands.length < 2) return "The author's tool hides its model, so two brands must review";
  return undefined;
}

/** No brand reviews its own work, and only trusted models can clear a change. */
export function seatPanel(available: Model[], authorship: Authorship, config: Config): Seating {
  if (available.length === 0) return { kind: "none", why: `No model key is set. ${keyHint(authorship.brands)}` };

  const { wishes, notes } = configured(available, config);
  const pool = wishes.length > 0 ? wishes.map(({ model }) => model) : available;
  const outsiders = pool.filter((model) => isIndependent(model.brand, authorship.brands));
  const trusted = outsiders.filter((model) => model.trusted);
  const admitted = outsiders.length > 0 ? outsiders : pool;
  const bench = trusted.length > 0 ? trusted : admitted;
  const seats = seatsFrom(
    wishes.filter(({ model }) => admitted.includes(model)),
    bench,
  );

  for (const { model } of wishes.filter(({ model }) => !admitted.includes(model)))
    notes.push(`The configured seat ${model.name} stayed empty: its brand wrote this change.`);
  const brands = brandsOf(seats.map(({ model }) => model));
  if (brands.length === 1) notes.push(`The critics were all of one brand (${brands.join()}), each with its own lens.`);

  const lack = whyOnlyAdvice(outsiders, authorship);
  if (!lack) return { kind: "independent", seats, bench, notes };
  const cure =
    wishes.length > 0
      ? "Add a trusted model of another brand to `panel.seats`."
      : keyHint([...authorship.brands, ...brandsOf(trusted)]);
  return { kind: "advice", seats, bench, notes, why: `${lack}. ${cure}` };
}

/**
 * Cost is counted, not timed, so a check gets the same verdict on a busy machine as on an idle one. A unit stands for
 * at most about 100 ns of work, or for 10 characters that are read or made, so the limit bounds memory too.
 */
export const celLimits = {
  characters: 4096,
  nesting: 50,
  /** For all the checks of one object. */
  cost: 1_000_000,
  /** Once a run of a set has spent this much, its other objects wait for a later run. */
  costOfRun: 500_000,
};

/** What one set may spend on CEL in one run. */
export class CelBudget {
  #left: number;

  constructor(cost = celLimits.costOfRun) {
    this.#left = cost;
  }

  get spent(): boolean {
    return this.#left <= 0;
  }

  charge(cost: number): void {
    this.#left -= cost;
  }
}

// Made once, since an evaluation that is past the limit meets it at each step that is left.
const overLimit = new Error(`it is past the cost limit of ${celLimits.cost.toLocaleString('en-US')} for one object`);

/** Counts what the checks of one object spend. */
export class CostMeter {
  #cost = 0;
  readonly #compiled = new Set<string>();

  constructor(private readonly budget?: CelBudget) {}

  /** Call it before the work, so that work past the limit is never begun. */
  spend(cost: number): void {
    this.budget?.charge(cost);
    this.#count(cost);
  }

  /**
   * For compiling a text. The limit counts it the first time, `cached` or not, so that no verdict depends on what ran
   * before. The budget counts only work that is done.
   */
  spendOnce(text: string, cost: number, cached: boolean): void {
    if (!cached) this.spend(cost);
    else if (!this.#compiled.has(text)) this.#count(cost);
    this.#compiled.add(text);
  }

  #count(cost: number): void {
    this.#cost += cost;
    if (this.#cost > celLimits.cost) this.budget?.charge(Infinity);
    this.assertWithinLimit();
  }

  assertWithinLimit(): void {
    if (this.#cost > celLimits.cost) throw overLimit;
  }
}

// The library hands its functions no context. Evaluation is synchronous, so there is one meter at a time.
let current: CostMeter | undefined;

/** Charges the evaluation that is under way, and throws if that takes it past the limit. */
export function spend(cost: number): void {
  current!.spend(cost);
}

export function spendOnce(text: string, cost: number, cached: boolean): void {
  current!.spendOnce(text, cost, cached);
}

/** Runs `work` with `spend` charging this meter. */
export function metered<T>(meter: CostMeter, work: () => T): T {
  current = meter;
  try {
    return work();
  } finally {
    current = undefined;
  }
}

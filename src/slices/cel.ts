import { CelBudget, celLimits, CostMeter } from './cel/cost.js';

export { CelBudget, celLimits, CostMeter } from './cel/cost.js';

/**
 * Returns undefined where evaluation fails, as it does on a field that is not there yet. Throws past the cost limit,
 * which programs share if they are given one meter. Those that are given none share a budget of their compiler's, and
 * throw once that is spent.
 */
export type Program = (object: unknown, meter?: CostMeter, others?: Record<string, unknown>) => unknown;

/** Throws for an expression that does not compile. `others` names the variables that it may read beside the object. */
export type Compiler = (expression: string, others?: readonly string[]) => Program;

/**
 * Loads the CEL library on first use. Expressions read the object as `variable`.
 *
 * Each call gives a compiler for one set, or for one status of an agent's bundle. Compiling takes time too, so after
 * `celLimits.costOfRun` each further expression is compiled only at its first run, and an invalid one throws then.
 */
export async function loadCel(variable = 'self'): Promise<Compiler> {
  const { costToCompile, evaluate, faultOf, keyOf } = await import('./cel/evaluate.js');
  const faults = new Map<string, Error | undefined>();
  let cost = 0;
  const shared = new CelBudget(celLimits.cost);
  const ownMeter = (): CostMeter => {
    if (shared.spent) throw new Error('the expressions before it have used up the cost limit');
    return new CostMeter(shared);
  };
  return (expression, others = []) => {
    const names = [variable, ...others];
    const key = keyOf(expression, names);
    if (expression.length > celLimits.characters) {
      throw new Error(`it is longer than ${celLimits.characters} characters`);
    }
    if (!faults.has(key) && cost < celLimits.costOfRun) {
      cost += costToCompile(expression);
      faults.set(key, faultOf(expression, names));
    }
    const fault = faults.get(key);
    if (fault) throw fault;
    return (object, meter = ownMeter(), values = {}) =>
      evaluate(expression, names, { ...values, [variable]: object }, meter);
  };
}

import { isCelError, plan, type CelResult, type CelValue } from '@bufbuild/cel';
import { metered, type CostMeter } from './cost.js';
import { environment } from './environment.js';
import { parse } from './parse.js';
import { RecentCache } from '../recent-cache.js';
import { Rewriter } from './rewrite.js';
import { fromJson, toJson } from './values.js';

type Plan = (variables: Record<string, CelValue>) => CelResult;

/** A plan is about 100 times the size of its text. So sets hold only the text, and all share this one cache. */
const plans = new RecentCache<Plan>(6_000_000);

export const keyOf = (expression: string, names: readonly string[]): string => `${names.join()} ${expression}`;
export const costToCompile = (expression: string): number => 500 + expression.length * 30;

function compile(expression: string, names: readonly string[]): Plan {
  return plans.get(keyOf(expression, names), costToCompile(expression), () =>
    plan(environment, new Rewriter(environment.funcs).rewrite(parse(expression), names)),
  );
}

/** Why an expression is not valid, if it is not. */
export function faultOf(expression: string, names: readonly string[]): Error | undefined {
  try {
    compile(expression, names);
    return undefined;
  } catch (error) {
    return error as Error;
  }
}

/** Gives undefined for an error, whose text may quote the object. Throws past the cost limit. */
export function evaluate(
  expression: string,
  names: readonly string[],
  values: Record<string, unknown>,
  meter: CostMeter,
): unknown {
  const key = keyOf(expression, names);
  meter.spendOnce(key, costToCompile(expression), plans.has(key));
  meter.spend(20 + expression.length);
  let run: Plan;
  try {
    run = compile(expression, names);
  } catch (cause) {
    throw new Error(`it is not valid CEL: ${(cause as Error).message}`, { cause });
  }

  // CEL's errors are values that a loop may make at every step, and a stack trace costs more than the step.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return metered(meter, () => {
      const result = run(Object.fromEntries(names.map((name) => [name, fromJson(values[name])])));
      // `||` and `&&` can hide an error, and so can hide that the limit was passed.
      meter.assertWithinLimit();
      return isCelError(result) ? undefined : toJson(result);
    });
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

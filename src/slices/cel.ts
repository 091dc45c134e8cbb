import { createContext, Script } from 'node:vm';
import type { Environment } from '@marcbachmann/cel-js';
import { isMap } from './digest.js';
import { compareQuantities } from './quantity.js';

export const celLimits = { characters: 4096, nesting: 50, milliseconds: 100 };

/** Returns undefined where evaluation fails, as it does on a field that is not there yet. Throws past the time limit. */
export type Program = (object: unknown) => unknown;

/** Throws for an expression that does not compile. */
export type Compiler = (expression: string) => Program;

const compilers = new Map<string, Promise<Compiler>>();

/** Loads the CEL library on first use. Expressions read the object as `variable`. */
export function loadCel(variable = 'self'): Promise<Compiler> {
  const loading =
    compilers.get(variable) ??
    import('@marcbachmann/cel-js').then(({ Environment }): Compiler => {
      const limits = { maxDepth: celLimits.nesting };
      const options = { homogeneousAggregateLiterals: false, enableOptionalTypes: true, limits };
      const environment = extend(new Environment(options)).registerVariable(variable, 'dyn');
      return (expression) => compile(environment, variable, expression);
    });
  compilers.set(variable, loading);
  return loading;
}

/** What Eno's environment has and the library lacks. */
function extend(environment: Environment): Environment {
  return environment
    .registerFunction('compareResourceQuantities(string, string): int', (a: string, b: string) =>
      BigInt(compareQuantities(a, b)),
    )
    .registerFunction('string.replace(string, string): string', (text: string, old: string, by: string) =>
      text.replaceAll(old, () => by),
    )
    .registerFunction('string.charAt(int): string', (text: string, at: bigint) => [...text][Number(at)] ?? '')
    .registerFunction('list.slice(int, int): list', (list: unknown[], from: bigint, to: bigint) =>
      list.slice(Number(from), Number(to)),
    )
    .registerFunction('list.flatten(): list', (list: unknown[]) => list.flat())
    .registerFunction('list.distinct(): list', (list: unknown[]) => [...new Set(list)])
    .registerConstant('base64', 'string', 'base64')
    .registerFunction(
      'string.decode(string): bytes',
      (_: string, text: string) => new Uint8Array(Buffer.from(text, 'base64')),
    )
    .registerFunction('string.encode(bytes): string', (_: string, bytes: Uint8Array) =>
      Buffer.from(bytes).toString('base64'),
    );
}

function compile(environment: Environment, variable: string, expression: string): Program {
  if (expression.length > celLimits.characters) throw new Error(`it is longer than ${celLimits.characters} characters`);
  const { error } = environment.check(expression);
  if (error) throw new Error(error.message.split('\n')[0]);
  const evaluate = environment.parse(expression);
  let restsUntil = 0;
  return (object) => {
    const variables = { [variable]: withIntegers(object) };
    try {
      if (performance.now() >= restsUntil) return withinTimeLimit(() => evaluate(variables));
    } catch (error) {
      // The error is not passed on: it may quote the object.
      if (!(error instanceof TooCostly)) return undefined;
      // Many entries may share the expression, and each would cost as much.
      restsUntil = performance.now() + 10_000;
    }
    throw new Error(`it needs more than ${celLimits.milliseconds} ms of processor time`);
  };
}

class TooCostly extends Error {}

let sandbox: { work?: () => unknown } | undefined;
const call = new Script('work()');

/** Only a script's timeout can stop a loop or a regular expression that is under way. This is no security boundary. */
function withinTimeLimit(work: () => unknown): unknown {
  const context = (sandbox ??= createContext({}));
  const before = process.cpuUsage();
  context.work = work;
  for (let timeout = celLimits.milliseconds; ; timeout *= 2) {
    try {
      return call.runInContext(context, { timeout });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      // The timeout follows the wall clock, so on a starved machine a cheap expression gets another try.
      if (process.cpuUsage(before).user > celLimits.milliseconds * 1000) throw new TooCostly();
    }
  }
}

/** CEL tells integers from doubles, and JSON.parse does not. */
function withIntegers(value: unknown): unknown {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (Array.isArray(value)) return value.map(withIntegers);
  return isMap(value) ? new Map(Object.entries(value).map(([key, item]) => [key, withIntegers(item)])) : value;
}

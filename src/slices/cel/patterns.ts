import { createContext, Script } from 'node:vm';
import { celFunc, celMethod, type CelFunc } from '@bufbuild/cel';
import { RE2JS } from 're2js';
import { spend, spendOnce } from './cost.js';
import { RecentCache } from '../recent-cache.js';
import { BOOL, INT, LIST, STRING } from './values.js';

const count = (text: string, what: RegExp): number => text.match(what)?.length ?? 0;

/** An upper estimate from the text alone, since 20 characters can ask for a program of 10,000 steps. */
function costToCompile(pattern: string): number {
  let steps = pattern.length;
  let copies = 1;
  for (const [, groupEnd, least, most] of pattern.matchAll(/(\)|\\E)?\{(\d+),?(\d*)\}/g)) {
    const times = Math.min(Math.max(Number(least), Number(most)), 1000) + 1;
    if (groupEnd) copies *= times;
    else steps += 2 * times;
  }
  // Ignoring case, RE2 visits each character of a range, and one that leaves ASCII can be long.
  const longRanges = /\(\?[a-zA-Z]*i/.test(pattern) ? count(pattern, /-(\\x\{|[^\0-\x7f])/g) : 0;
  // RE2 refuses repeats that make more than 1,000 copies of anything.
  return 200 + 30 * steps * Math.min(copies, 1000) + 2000 * count(pattern, /\\p/gi) + 60_000 * longRanges;
}

type Pattern = RE2JS | RegExp;

const compiled = new RecentCache<Pattern>(2_000_000);

function compile(pattern: string): Pattern {
  spend(pattern.length);
  const cost = costToCompile(pattern);
  spendOnce(pattern, cost, compiled.has(pattern));
  return compiled.get(pattern, cost, () => {
    try {
      // The empty group keeps RE2 from optimizing an anchored pattern, which can take far longer than any match.
      return RE2JS.compile(/^[*+?{]/.test(pattern) ? pattern : `()${pattern}`);
    } catch {
      return new RegExp(pattern);
    }
  });
}

/** At most `limit` matches. A negative limit is none. */
function findAll(text: string, program: Pattern, limit = -1n): string[] {
  if (program instanceof RegExp) throw new Error('not an RE2 pattern');
  const matcher = program.matcher(text);
  const found: string[] = [];
  for (let from = 0; limit < 0n || found.length < limit; from = matcher.end()) {
    // At worst each search runs each step of the program on each character that is left.
    spend(20 + ((text.length - from + 10) * program.programSize()) / 3);
    if (!matcher.find()) break;
    found.push(matcher.group()!);
  }
  return found;
}

let sandbox: { work?: () => boolean } | undefined;
const callWork = new Script('work()');

/**
 * For a pattern that only JavaScript understands, such as a lookahead. Its work cannot be counted, so this one case is
 * charged by processor time. Only a script's timeout can stop a match that is under way.
 */
function testWithBacktracking(pattern: RegExp, text: string): boolean {
  const context = (sandbox ??= createContext({}));
  context.work = () => pattern.test(text);
  for (;;) {
    const before = process.cpuUsage();
    try {
      return callWork.runInContext(context, { timeout: 25 }) as boolean;
    } catch (error) {
      // The timeout follows the wall clock, so on a starved machine a cheap match gets another try.
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    } finally {
      const { user, system } = process.cpuUsage(before);
      spend((user + system) * 10);
    }
  }
}

function matches(text: string, pattern: string): boolean {
  const program = compile(pattern);
  return program instanceof RegExp ? testWithBacktracking(program, text) : findAll(text, program, 1n).length > 0;
}

/** `matches`, and Kubernetes' regex library. */
export const patternFunctions: CelFunc[] = [
  celFunc('matches', [STRING, STRING], BOOL, matches),
  celMethod('matches', STRING, [STRING], BOOL, function (pattern) {
    return matches(this, pattern);
  }),
  celMethod('find', STRING, [STRING], STRING, function (pattern) {
    return findAll(this, compile(pattern), 1n)[0] ?? '';
  }),
  celMethod('findAll', STRING, [STRING], LIST, function (pattern) {
    return findAll(this, compile(pattern));
  }),
  celMethod('findAll', STRING, [STRING, INT], LIST, function (pattern, limit) {
    return findAll(this, compile(pattern), limit);
  }),
];

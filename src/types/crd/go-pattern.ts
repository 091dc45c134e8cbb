import { createRequire } from 'node:module';
import type * as re2js from 're2js';
import { messageOf } from '../errors.js';

/** Most kinds have no pattern, and their programs need not load an engine for them. */
const load = (): typeof re2js.RE2JS => (createRequire(import.meta.url)('re2js') as typeof re2js).RE2JS;

/** A JavaScript pattern in the syntax of the API server, which is RE2. It throws for one that RE2 cannot express. */
export function goPattern(source: string, flags = ''): string {
  const RE2JS = load();
  try {
    const pattern = RE2JS.translateRegExp(new RegExp(source, flags));
    RE2JS.compile(pattern);
    // A sticky pattern matches only at the start.
    return flags.includes('y') ? String.raw`\A(?:${pattern})` : pattern;
  } catch (cause) {
    const advice = 'It has no lookaround or backreference; rewrite the pattern, or check it in a refinement.';
    throw new Error(`the server's RE2 cannot run /${source}/ (${messageOf(cause)}). ${advice}`, { cause });
  }
}

export function patternOfChoices(choices: readonly string[]): string {
  return `^(?:${choices.map((choice) => load().quote(choice)).join('|')})$`;
}

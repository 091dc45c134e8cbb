import { RE2JS } from 're2js';

/** RE2 takes linear time, but a short pattern can make a long program, and a value may be a megabyte. */
const limits = { characters: 4000, stepsOfMatch: 50_000_000, milliseconds: 5000 };

export interface Pattern {
  test(text: string): boolean;
  /** Ajv tells patterns apart by this. */
  toString(): string;
}

/** Compiles patterns in Go's syntax, as the API server does. Together they get one budget, and throw when it is spent. */
export function patternCompiler(): (source: string) => Pattern {
  let spent = 0;
  const tooCostly = (): Error => new Error('its patterns take too long to match');
  return (source) => {
    let program: RE2JS | undefined;
    return {
      toString: () => source,
      test(text) {
        if (source.length > limits.characters || spent > limits.milliseconds) throw tooCostly();
        const began = performance.now();
        // The empty group keeps RE2 from optimizing an anchored pattern, which can take far longer than any match.
        program ??= RE2JS.compile(`()${source}`);
        if (program.programSize() * text.length > limits.stepsOfMatch) throw tooCostly();
        const matches = program.matcher(text).find();
        spent += performance.now() - began;
        return matches;
      },
    };
  };
}

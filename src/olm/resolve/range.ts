import compare from 'semver/functions/compare.js';
import valid from 'semver/functions/valid.js';

export type Range = (version: string) => boolean;

const comparisons: Record<string, (order: number) => boolean> = {
  '': (order) => order === 0,
  '=': (order) => order === 0,
  '==': (order) => order === 0,
  '!': (order) => order !== 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

/**
 * Reads a range as blang/semver does, which is what catalogs are written for. Unlike npm's ranges, these
 * hold prereleases by plain precedence and have no `^`, `~` or `*`. Undefined for a range that blang refuses.
 */
export function parseRange(text: string): Range | undefined {
  const alternatives = text
    .trim()
    .replace(/([<>=]) +/g, '$1')
    .split(/ +\|\| +/)
    // blang drops words of one character, which is why `1.0.0 - 2.0.0` is valid and holds nothing.
    .map((alternative) =>
      alternative
        .split(' ')
        .filter((word) => word.length > 1)
        .flatMap(expandWildcard)
        .map(parseComparison),
    );
  if (!alternatives.every((all): all is Range[] => all.length > 0 && !all.includes(undefined))) return undefined;
  return (version) => alternatives.some((all) => all.every((holds) => holds(version)));
}

function parseComparison(word: string): Range | undefined {
  const [, operator = '', bound = ''] = /^(\D*)(.*)$/.exec(word) ?? [];
  const holds = Object.hasOwn(comparisons, operator) ? comparisons[operator] : undefined;
  return holds && valid(bound) ? (version) => holds(compare(version, bound)) : undefined;
}

function expandWildcard(word: string): string[] {
  const [, operator, major, minor] = /^([<>]=?|==?|!=?|)(\d+)(?:\.(\d+|x))?\.x$/.exec(word) ?? [];
  if (operator === undefined) return [word];
  // `1.x.x` counts as `1.0.x`.
  const fixedMinor = Number(minor) || 0;
  const first = `${major}.${fixedMinor}.0`;
  const next = minor === undefined ? `${Number(major) + 1}.0.0` : `${major}.${fixedMinor + 1}.0`;
  if (operator === '>=' || operator === '<') return [operator + first];
  if (operator === '>') return [`>=${next}`];
  if (operator === '<=') return [`<${next}`];
  return operator.startsWith('!') ? [`<${first}`, `>=${next}`] : [`>=${first}`, `<${next}`];
}

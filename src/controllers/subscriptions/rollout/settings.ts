import { shorten } from '../../../formats/text.js';
import { annotations } from '../../../olm/names.js';
import { orRefusal, Refusal } from '../../../olm/refusal.js';
import { isClusterName } from '../../../types/cluster-name.js';
import { parseDuration } from '../../../types/duration.js';
import { parseLabelSelector } from '../../../types/label-selector.js';
import type { Subscription } from '../../../types/olm/index.js';

// Each function reads one annotation of a Subscription, and throws a `Refusal` for a value that it cannot parse.

/** One step of `weir.dev/waves`. */
export type WaveStep = { readonly text: string } & (
  | { readonly selects: (labels?: Readonly<Record<string, string>>) => boolean }
  | { readonly count: number }
  | { readonly percent: number }
);

const mostWaves = 100;
const longestQuote = 200;

const valueOf = (subscription: Subscription | undefined, name: string): string | undefined =>
  subscription?.metadata.annotations?.[name];

function invalid(name: string, value: string, expected: string): Refusal {
  const quote = JSON.stringify(shorten(value, longestQuote));
  return new Refusal('InvalidAnnotation', `${name} is ${quote}, ${expected}.`);
}

export function allowsDowngrade(subscription: Subscription | undefined): boolean {
  const text = valueOf(subscription, annotations.allowDowngrade) ?? 'false';
  if (text === 'true' || text === 'false') return text === 'true';
  throw invalid(annotations.allowDowngrade, text, 'which is neither "true" nor "false"');
}

export function rollsBack(subscription: Subscription | undefined): boolean {
  const text = valueOf(subscription, annotations.onFailure);
  if (text === undefined || text === 'rollback') return text !== undefined;
  throw invalid(annotations.onFailure, text, 'and its only value is "rollback"; correct it, or remove it');
}

/** In milliseconds. */
export function soakOf(subscription: Subscription | undefined): number {
  const text = valueOf(subscription, annotations.soak) ?? '0';
  const soak = parseDuration(text.trim());
  // The end of a soak has to be a date.
  if (soak !== undefined && soak < 1e15) return soak;
  throw invalid(annotations.soak, text, 'which is not a duration; write one like "30m" or "48h"');
}

export function skippedClusters(subscription: Subscription | undefined): ReadonlySet<string | undefined> {
  const text = valueOf(subscription, annotations.skipClusters) ?? '';
  const names = text.split(',').flatMap((name) => name.trim() || []);
  if (names.every(isClusterName)) return new Set(names);
  throw invalid(annotations.skipClusters, text, 'which is not a list of cluster names; write one like "east,west"');
}

export function wavesOf(subscription: Subscription | undefined): WaveStep[] | undefined {
  const text = valueOf(subscription, annotations.waves);
  if (text === undefined) return undefined;
  const steps = text.trim().replace(/;$/, '').split(';');
  if (steps.length > mostWaves) throw invalid(annotations.waves, text, `which has more than ${mostWaves} steps`);
  return steps.map((step, index) => {
    const parsed = parseStep(step.trim());
    if (parsed) return parsed;
    const expected = `whose step ${index + 1} is no label selector, count from 1, or percentage up to 100; write steps like "tier=canary; 25%"`;
    throw invalid(annotations.waves, text, expected);
  });
}

function parseStep(text: string): WaveStep | undefined {
  if (/^[1-9]\d*$/.test(text)) return { text, count: Number(text) };
  if (/^\d+(\.\d+)?%$/.test(text)) {
    const percent = Number.parseFloat(text);
    return percent > 0 && percent <= 100 ? { text, percent } : undefined;
  }
  // As selectors, an empty step would match every cluster, and `0`, `2.5` or `10,20` would ask for labels of those names.
  if (/^[\d\s.,+-]*$/.test(text)) return undefined;
  try {
    return { text, selects: parseLabelSelector(text) };
  } catch {
    return undefined;
  }
}

/** For a reader that can do without the setting, since `check annotations` holds the upgrade and names the fault. */
export function settingOr<T>(
  read: (subscription: Subscription | undefined) => T,
  subscription: Subscription | undefined,
  fallback: T,
): T {
  const value = orRefusal(() => read(subscription));
  return value instanceof Refusal ? fallback : value;
}

/** Without a rollback, a fleet's later waves are still spared a version that an earlier one had to leave behind. */
export function remembersFailures(subscription: Subscription | undefined): boolean {
  return [annotations.onFailure, annotations.waves].some((name) => valueOf(subscription, name) !== undefined);
}

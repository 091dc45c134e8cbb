import validVersion from 'semver/functions/valid.js';
import { parseDuration } from '../types/duration.js';
import { manifestAnnotations, providedAnnotations } from './names.js';
import { overridesAnnotation, parseOverrides, type Override } from './overrides.js';

export const enoPrefix = 'eno.azure.io/';
export const deletionStrategyAnnotation = `${enoPrefix}deletion-strategy`;

/** What the annotations on a manifest ask for. */
export interface Rules {
  /** CEL expressions, by annotation. */
  checks: [annotation: string, expression: string][];
  overrides: Override[];
  readinessGroup: number | undefined;
  deletionGroup: number | undefined;
  deletionStrategy: 'orphan' | 'foreground' | undefined;
  /** Milliseconds between reads that bypass the watch. */
  interval: number | undefined;
  createOnly: boolean;
  replace: boolean;
  disabled: boolean;
  failOpen: boolean;
  optional: boolean;
  recreate: boolean;
  keep: boolean;
  force: boolean;
  shared: Share | undefined;
  editable?: string | undefined;
  holdsRights?: boolean;
}

export interface Share {
  name: string;
  version: string;
}

type Annotations = Record<string, unknown>;

/** A head stands in for Eno's Composition: these apply to every entry that does not set its own. */
const inherited = [
  'deletion-strategy',
  'reconcile-interval',
  'use-default-reconcile-interval',
  'disable-updates',
  'replace',
  'disable-reconciliation',
].map((name) => enoPrefix + name);

/** The rules that those annotations set. Overrides can set the same. */
export function overridable({ deletionStrategy, interval, createOnly, replace, disabled }: Rules): Partial<Rules> {
  return { deletionStrategy, interval, createOnly, replace, disabled };
}

/** Throws for a value that cannot be parsed. */
export function readRules(own: Annotations, head: Annotations = {}): Rules {
  const read = <T>(name: string, expected: string, parse: (text: string) => T | undefined): T | undefined => {
    const value = own[name] ?? (inherited.includes(name) ? head[name] : undefined);
    if (value === undefined) return undefined;
    if (typeof value !== 'string') throw new Error(`annotation ${name} must be a string; put it in quotes`);
    const parsed = parse(value.trim());
    if (parsed === undefined)
      throw new Error(`annotation ${name} must be ${expected}, not ${JSON.stringify(value.slice(0, 40))}`);
    return parsed;
  };
  const flag = (name: string, otherwise = false): boolean => read(name, '"true" or "false"', parseBoolean) ?? otherwise;
  const group = (name: string): number | undefined => read(enoPrefix + name, 'an integer', parseInteger);

  const interval = read(`${enoPrefix}reconcile-interval`, 'a duration such as 5m', parseDuration);
  const byDefault = flag(`${enoPrefix}use-default-reconcile-interval`) ? 300_000 : undefined;
  return {
    checks: Object.keys(own)
      .filter(isCheck)
      .map((name) => [name, read(name, 'a CEL expression', (text) => text || undefined) ?? '']),
    overrides: read(overridesAnnotation, 'JSON', parseOverrides) ?? [],
    readinessGroup: group('readiness-group'),
    deletionGroup: group('deletion-group'),
    deletionStrategy: read(deletionStrategyAnnotation, '"orphan" or "foreground"', parseStrategy),
    interval: interval === undefined ? byDefault : Math.max(1000, interval),
    createOnly: flag(`${enoPrefix}disable-updates`),
    replace: flag(`${enoPrefix}replace`),
    disabled: flag(`${enoPrefix}disable-reconciliation`),
    failOpen: flag(`${enoPrefix}fail-open`),
    optional: flag(manifestAnnotations.optional),
    recreate: flag(manifestAnnotations.recreate),
    keep: flag(manifestAnnotations.keep),
    force: flag(manifestAnnotations.force, true),
    shared: read(manifestAnnotations.shared, 'NAME@VERSION, with a semantic version', parseShare),
    editable: read(manifestAnnotations.editable, 'some text', (text) => text || undefined),
    holdsRights: flag(manifestAnnotations.holdRights),
  };
}

/** Whether a head's annotations leave its objects in place when it is deleted, unless an entry says otherwise. */
export function orphansByDefault(annotations: Readonly<Record<string, string>> = {}): boolean {
  return parseStrategy(annotations[deletionStrategyAnnotation]?.trim() ?? '') === 'orphan';
}

/** The package and version that an object was provided for, by its annotations. */
export function providedShare(annotations: Readonly<Record<string, string>> = {}): Share | undefined {
  return parseShare(annotations[providedAnnotations.by] ?? '');
}

export function isCheck(annotation: string): boolean {
  return /^eno\.azure\.io\/readiness(-(?!group$).+)?$/.test(annotation);
}

function parseBoolean(text: string): boolean | undefined {
  if (/^(1|t|true)$/i.test(text)) return true;
  return /^(0|f|false)$/i.test(text) ? false : undefined;
}

export function parseInteger(text: string): number | undefined {
  return /^[-+]?\d{1,15}$/.test(text) ? Number(text) : undefined;
}

function parseStrategy(text: string): Rules['deletionStrategy'] {
  return (['orphan', 'foreground'] as const).find((strategy) => strategy === text.toLowerCase());
}

function parseShare(text: string): Share | undefined {
  const [, name, version] = /^(.+)@([^@]+)$/.exec(text) ?? [];
  return name && version && validVersion(version) ? { name, version } : undefined;
}

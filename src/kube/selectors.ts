import type { KubeObject } from '../types/object.js';
import type { Selection } from './list-watch.js';

type Labels = Readonly<Record<string, string>>;

const requirement =
  /^\s*(?:(?<absent>!?)\s*(?<bare>[\w./-]+)|(?<key>[\w./-]+)(?:\s*(?<operator>==?|!=|<|>)\s*(?<value>[\w.-]*)|\s+(?<set>in|notin)\s*\((?<values>[\w\s.,-]*)\)))\s*$/;

/** A label selector as a function. It throws on text that the server would refuse. */
export function parseLabelSelector(selector: string): (labels?: Labels) => boolean {
  const terms = selector.trim() ? selector.split(/,(?![^(]*\))/) : [];
  const tests = terms.map((term): ((labels: Labels) => boolean) => {
    const parts = requirement.exec(term)?.groups;
    if (!parts) throw new Error(`"${term.trim()}" in the label selector "${selector}" is not a requirement.`);
    const { absent, bare, key = bare!, operator, value, set, values = value } = parts;
    const read = (labels: Labels): string | undefined => (Object.hasOwn(labels, key) ? labels[key] : undefined);
    if (bare) return (labels) => (read(labels) === undefined) === (absent === '!');
    if (operator === '<') return (labels) => Number(read(labels) || NaN) < Number(value);
    if (operator === '>') return (labels) => Number(read(labels) || NaN) > Number(value);
    const listed: unknown[] = values!.split(',').map((each) => each.trim());
    return (labels) => listed.includes(read(labels)) !== (operator === '!=' || set === 'notin');
  });
  return (labels = {}) => tests.every((test) => test(labels));
}

function matchesFields(selector: string, object: KubeObject): boolean {
  return selector.split(',').every((term) => {
    const [, path = '', negated, wanted] = /^(.*?)(!?)==?(.*)$/.exec(term) ?? [];
    const field = path
      .split('.')
      .reduce<unknown>((at, name) => (at as Record<string, unknown> | undefined)?.[name], object);
    return (`${(field as string | number | boolean | undefined) ?? ''}` === wanted) !== (negated === '!');
  });
}

/** Whether the server would count an object as part of a selection. */
export function selects({ namespace, labelSelector = '', fieldSelector }: Selection): (object: KubeObject) => boolean {
  const matchesLabels = parseLabelSelector(labelSelector);
  return (object) =>
    (!namespace || (object.metadata.namespace ?? namespace) === namespace) &&
    matchesLabels(object.metadata.labels) &&
    (!fieldSelector || matchesFields(fieldSelector, object));
}

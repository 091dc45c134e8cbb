import { parseLabelSelector } from '../types/label-selector.js';
import type { KubeObject } from '../types/object.js';
import type { Selection } from './list-watch.js';

/** The server leaves these out when they are false, and still selects on them. Any other absent field counts as empty. */
const falseWhenAbsent = new Set(['Node spec.unschedulable', 'Pod spec.hostNetwork']);

function matchesFields(selector: string, object: KubeObject): boolean {
  // In a value, a backslash escapes a comma, an equals sign or another backslash.
  return (selector.match(/(\\.|[^,])+/g) ?? []).every((term) => {
    const [, path = '', negated, escaped = ''] = /^(.*?)(!?)==?(.*)$/.exec(term) ?? [];
    const wanted = escaped.replace(/\\(.)/g, '$1');
    const field = path
      .split('.')
      .reduce<unknown>((at, name) => (at as Record<string, unknown> | undefined)?.[name], object);
    const absent = falseWhenAbsent.has(`${object.kind} ${path}`) ? false : '';
    return (`${(field as string | number | boolean | undefined) ?? absent}` === wanted) !== (negated === '!');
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

import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../kube/client.js';
import { KindNotServedError } from '../kube/errors.js';
import type { Kind } from '../types/kind.js';
import { groupOf, keyOf, type KubeObject } from '../types/object.js';

/** Things by name, such as `ConfigMap app/settings`. */
export type State<T = unknown> = Record<string, T>;

const uuid = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;
const time = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z/g;

/** Every object of these kinds. Those of the second client and later are named with its number. */
export async function readObjects(clients: readonly Client[], kinds: readonly Kind[]): Promise<State<KubeObject>> {
  const read = async (client: Client, index: number, kind: Kind): Promise<[string, KubeObject][]> => {
    const objects = await client.list(kind).catch((error: unknown) => {
      if (error instanceof KindNotServedError) return [];
      throw error;
    });
    const where = index > 0 ? ` in cluster ${index + 1}` : '';
    return objects.map((object) => [`${kind.kind} ${keyOf(object.metadata)}${where}`, object]);
  };
  const lists = await Promise.all(clients.flatMap((client, index) => kinds.map((kind) => read(client, index, kind))));
  return Object.fromEntries(lists.flat());
}

/**
 * Takes out what differs between any two runs: times, resource versions, managed fields, new UIDs, Events, and what the
 * API server has made for itself since `before`. A UID that was there `before` stays, so an object that was deleted and
 * made again differs from one that was left alone.
 */
export function comparable(all: State<KubeObject>, before: State<KubeObject>): State {
  const counts = ([name, object]: [string, KubeObject]): boolean =>
    !isEvent(object) && (name in before || !isMadeByApiServer(object));
  const objects = Object.fromEntries(Object.entries(all).filter(counts));
  const old = new Set(Object.values(before).map(({ metadata }) => metadata.uid));
  const names = new Map(Object.entries(objects).map(([name, { metadata }]) => [metadata.uid, name]));
  const rename = (uid: string): string =>
    old.has(uid) || !names.has(uid)
      ? uid
      : `(new UID of ${names.get(uid)!.replace(uuid, 'UID').replace(/["\\]/g, '')})`;
  const text = JSON.stringify(objects, (key, value: unknown) =>
    key === 'resourceVersion' || key === 'managedFields' ? undefined : value,
  );
  return JSON.parse(text.replace(uuid, rename).replace(time, '(time)')) as State;
}

/** Events are best effort, so a crash may lose one or repeat one. */
function isEvent({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'Event' && ['', 'events.k8s.io'].includes(groupOf(apiVersion));
}

/**
 * The server makes some objects, such as the Service `default/kubernetes`, only after it has said that it is ready. A
 * checkpoint may lack them, and they then come back at any moment of each round.
 */
function isMadeByApiServer({ metadata: { managedFields = [] } }: KubeObject): boolean {
  return managedFields.length > 0 && managedFields.every(({ manager }) => manager === 'kube-apiserver');
}

/** One line for each thing that is missing or left over, and for each field that differs. */
export function differences(actual: State, expected: State): string[] {
  return keysOf(expected, actual).flatMap((name) => {
    if (!(name in actual)) return [`${name} is missing`];
    if (!(name in expected)) return [`${name} is left over`];
    return changedFields(actual[name], expected[name], '').map((line) => `${name}: ${line}`);
  });
}

function changedFields(actual: unknown, expected: unknown, path: string): string[] {
  if (isDeepStrictEqual(actual, expected)) return [];
  if (!isNested(actual) || !isNested(expected)) return [`${path || 'it'} is ${shown(actual)}, not ${shown(expected)}`];
  return keysOf(expected, actual).flatMap((key) => changedFields(actual[key], expected[key], `${path}.${key}`));
}

const keysOf = (...states: State[]): string[] => [...new Set(states.flatMap((state) => Object.keys(state)))];
const isNested = (value: unknown): value is State => typeof value === 'object' && value !== null;
const shown = (value: unknown): string => JSON.stringify(value)?.slice(0, 400) ?? 'absent';

import { isDeepStrictEqual } from 'node:util';
import type { Pod } from '../../types/builtin.js';
import type { SubscriptionConfig } from '../../types/olm/index.js';

export type PodSpec = NonNullable<Pod['spec']>;

/** A pod as a Subscription's `spec.config` changes it. Init containers are left alone. */
export function configurePod(pod: PodSpec, config: SubscriptionConfig): PodSpec {
  return {
    ...pod,
    containers: pod.containers.map((container) => ({
      ...container,
      env: mergeByName(container.env, config.env),
      envFrom: addMissing(container.envFrom, config.envFrom),
      volumeMounts: mergeByName(container.volumeMounts, config.volumeMounts),
      resources: config.resources ?? container.resources,
    })),
    volumes: mergeByName(pod.volumes, config.volumes),
    tolerations: addMissing(pod.tolerations, config.tolerations),
    nodeSelector: config.nodeSelector ?? pod.nodeSelector,
    affinity: mergeAffinity(pod.affinity, config.affinity),
  };
}

function mergeByName<T extends { name: string }>(own: T[] | undefined, given: T[] = []): T[] | undefined {
  if (given.length === 0) return own;
  const replaced = (own ?? []).map((item) => given.findLast(({ name }) => name === item.name) ?? item);
  return [...replaced, ...given.filter((item) => !own?.some(({ name }) => name === item.name))];
}

function addMissing<T>(own: T[] | undefined, given: T[] = []): T[] | undefined {
  if (given.length === 0) return own;
  return [...(own ?? []), ...given.filter((item) => !own?.some((other) => isDeepStrictEqual(item, other)))];
}

function mergeAffinity(own: PodSpec['affinity'], given: PodSpec['affinity']): PodSpec['affinity'] {
  if (!given) return own;
  if (Object.keys(given).length === 0) return undefined;
  const kept = Object.entries({ ...own, ...given }).filter(([, rules]) => Object.keys(rules).length > 0);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

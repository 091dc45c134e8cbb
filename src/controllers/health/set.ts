import { identityOf } from '../../slices/identity.js';
import { clusterOf, partNamesOf, readSet, type ListedObject } from '../../slices/set.js';
import { failureReasons, readState } from '../../slices/state.js';
import type { ObjectHealth } from '../../types/health.js';
import { keyOf, type KubeObject } from '../../types/object.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { operatorOf } from '../subscriptions/rules/operator-keys.js';
import { releaseOn, renderRecordOn } from '../subscriptions/rules/records.js';

type Slices = ReadonlyMap<string, ResourceSlice>;

export const kindAndNameOf = ({
  kind,
  metadata: { name, namespace },
}: KubeObject): Pick<ObjectHealth, 'kind' | 'name' | 'namespace'> => ({ kind, name, namespace });

/** A set, with its objects that are not ready. */
export function setNode(head: ResourceSlice, slices: Slices): ObjectHealth {
  const { ready, current, reason, message, errors } = readState(head);
  // Until Weir has reported on this generation, the stored states describe other entries.
  const entries = current && !ready ? readSet(head, (key) => slices.get(key)).entries : [];
  const children = entries.flatMap((entry) => unreadyNode(entry) ?? []);
  const shown = children.flatMap(({ messages }) => messages);
  const unshown = errors.filter((error) => !shown.some((text) => error.endsWith(text)));
  const cluster = clusterOf(head);
  const failed = failureReasons.has(reason);
  return {
    ...kindAndNameOf(head),
    cluster,
    // A fleet's clusters may have different versions, so its one ClusterServiceVersion does not say which each has.
    version: cluster && operatorOf(head) !== undefined ? releaseOn(head)?.version : undefined,
    health: ready ? 'Ready' : failed ? 'Failed' : reason === 'Paused' ? 'Paused' : 'Progressing',
    state: reason,
    messages: ready ? [] : [message.split('\n')[0]!, ...unshown].filter(Boolean),
    children,
  };
}

function unreadyNode({ slice, index, object, tombstone, state, ...entry }: ListedObject): ObjectHealth | undefined {
  const error = state.reconciliationError ?? entry.error;
  if (error === undefined && (state.ready || state.deleted)) return undefined;
  return {
    ...(object ? kindAndNameOf(object) : { kind: 'Entry', name: `${slice}[${index}]` }),
    health: error === undefined ? 'Progressing' : 'Failed',
    state: error !== undefined ? 'Failed' : tombstone ? 'Deleting' : state.reconciled ? 'NotReady' : 'NotApplied',
    messages: error === undefined ? [] : [error],
    children: [],
  };
}

/** Memoized by head, since an open page asks every second and a cached slice never changes. */
const described = new WeakMap<ResourceSlice, { parts: unknown[]; node: ObjectHealth }>();

/** A set with all of its objects, so that each can be found by its own name. */
export function setNodeWithObjects(head: ResourceSlice, slices: Slices): ObjectHealth {
  const parts = partNamesOf(head).map((name) => slices.get(keyOf({ namespace: head.metadata.namespace, name })));
  const known = described.get(head);
  if (known?.parts.every((part, index) => part === parts[index])) return known.node;
  const set = setNode(head, slices);
  const node = { ...set, children: head.spec ? objectsIn(head, slices) : recordedObjects(head, set) };
  described.set(head, { parts, node });
  return node;
}

function objectsIn(head: ResourceSlice, slices: Slices): ObjectHealth[] {
  const { current } = readState(head);
  return readSet(head, (key) => slices.get(key)).entries.flatMap((entry) => {
    const unready = unreadyNode(current ? entry : { ...entry, state: {} });
    if (unready) return current ? unready : { ...unready, state: 'Pending' };
    return entry.tombstone
      ? []
      : { ...kindAndNameOf(entry.object!), health: 'Ready', state: 'Ready', messages: [], children: [] };
  });
}

/** Sets of one version that are ready have the same objects, on however many clusters. */
const whenReady = new WeakMap<object, ObjectHealth[]>();

/** A hub caches no manifests of a set that goes to the fleet. An operator's record names them, and the set's errors say which fail. */
function recordedObjects(head: ResourceSlice, { health, messages }: ObjectHealth): ObjectHealth[] {
  const objects = renderRecordOn(head)?.objects ?? [];
  const describe = (object: KubeObject): ObjectHealth => {
    const named = identityOf(object);
    const errors = messages
      .filter((message) => message.startsWith(`${named}: `))
      .map((error) => error.slice(named.length + 2));
    const own = health === 'Ready' ? health : errors.length > 0 ? 'Failed' : 'Unknown';
    return { ...kindAndNameOf(object), health: own, state: own, messages: errors, children: [] };
  };
  if (health !== 'Ready') return objects.map(describe);
  if (!whenReady.has(objects)) whenReady.set(objects, objects.map(describe));
  return whenReady.get(objects)!;
}

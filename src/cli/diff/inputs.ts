import { canonicalJson } from '../../formats/digest.js';
import { keyOf, type Client, type KubeObject, type ObjectName } from '../../index.js';
import { assertManifest, identityOf, placed } from '../../slices/identity.js';
import { itemsOf } from '../../slices/input.js';
import { headKeyOf, isPart } from '../../slices/set.js';
import { Subscription } from '../../types/olm/index.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { documentsAt } from '../documents-at.js';

/** A Subscription as it would be, and as the cluster has it. */
export interface Proposal {
  readonly subscription: Subscription;
  readonly stored: Subscription | undefined;
}

export interface ProposedSet {
  readonly head: ResourceSlice;
  readonly parts: readonly ResourceSlice[];
}

export async function storedSubscription(client: Client, name: ObjectName): Promise<Proposal> {
  const stored = await client.get(Subscription, name);
  if (!stored) throw new Error(`There is no Subscription ${name.name} in namespace ${name.namespace}.`);
  return { subscription: stored, stored };
}

/** `isFromFlag` says that the namespace was given by a flag, which a document must not contradict. */
export async function readFiles(
  client: Client,
  paths: string[],
  { namespace, isFromFlag }: { namespace: string; isFromFlag: boolean },
): Promise<{ subscriptions: Proposal[]; sets: ProposedSet[] }> {
  const found = new Map<string, KubeObject>();
  for await (const document of documentsAt(paths)) {
    for (const { value, origin } of itemsOf(document)) {
      try {
        assertManifest(value);
        const object = parsed(placed(value, value.metadata.namespace || namespace));
        const identity = identityOf(object);
        if (isFromFlag && object.metadata.namespace !== namespace)
          throw new Error(`${identity} is not in namespace ${namespace}, which --namespace names`);
        if (found.has(identity) && canonicalJson(found.get(identity)) !== canonicalJson(object))
          throw new Error(`${identity} is given twice, with different content`);
        found.set(identity, object);
      } catch (cause) {
        throw new Error(`${origin}: ${(cause as Error).message}`, { cause });
      }
    }
  }
  // A generator that fails in a pipe prints nothing, and that must not pass for no change.
  if (found.size === 0) throw new Error(`Found no Subscription and no set in ${paths.join(', ')}.`);

  const objects = [...found.values()];
  const proposals = objects.filter(Subscription.matches).map(async (given): Promise<Proposal> => {
    const stored = await client.get(Subscription, given.metadata);
    return { subscription: inPlaceOf(stored, given), stored };
  });
  return { subscriptions: await Promise.all(proposals), sets: setsAmong(objects.filter(ResourceSlice.matches)) };
}

function parsed(object: KubeObject): KubeObject {
  const kind = [Subscription, ResourceSlice].find((kind) => kind.matches(object));
  if (!kind)
    throw new Error(
      `${object.kind} ${object.metadata.name} is neither a Subscription nor a ResourceSlice; pack other manifests with weir slice, or use kubectl diff`,
    );
  for (const field of ['labels', 'annotations'] as const) {
    const [key] = Object.entries(object.metadata[field] ?? {}).find(([, value]) => typeof value !== 'string') ?? [];
    if (key) throw new Error(`metadata.${field}.${key} must be a string; put it in quotes`);
  }
  return kind.parse({ ...object, status: undefined });
}

function setsAmong(slices: readonly ResourceSlice[]): ProposedSet[] {
  const heads = slices.filter((slice) => !isPart(slice));
  const stray = slices.find((slice) => !heads.some((head) => keyOf(head.metadata) === headKeyOf(slice)));
  if (stray)
    throw new Error(`ResourceSlice ${stray.metadata.name} is a part of ${headKeyOf(stray)}, which is not given.`);
  return heads.map((head) => ({ head, parts: slices.filter(isPart) }));
}

/** The file decides the spec and Weir's annotations. What other tools have put on the stored one stays, as after an apply. */
function inPlaceOf(stored: Subscription | undefined, { metadata, ...given }: Subscription): Subscription {
  const { name, namespace } = metadata;
  const others = Object.entries(stored?.metadata.annotations ?? {}).filter(([key]) => !key.startsWith('weir.dev/'));
  return {
    ...given,
    metadata: {
      ...(stored?.metadata ?? { name, namespace, uid: `new ${name}`, creationTimestamp: new Date().toISOString() }),
      labels: { ...stored?.metadata.labels, ...metadata.labels },
      annotations: { ...Object.fromEntries(others), ...metadata.annotations },
    },
    status: stored?.status,
  };
}

import type { Metadata } from '../../../cloudevents/index.js';
import { isMap } from '../../../types/json.js';
import type { ManifestBundle, ManifestConfig } from '../../../types/manifest-bundle.js';
import { serviceAccountUser } from '../../../types/names.js';
import type { KubeObject } from '../../../types/object.js';
import { ResourceSlice, type SliceResource } from '../../../types/resource-slice.js';
import { canonicalJson, digest } from '../../../formats/digest.js';
import { headAnnotations, partAnnotation } from '../../../slices/names.js';
import { partName } from '../../../slices/pack.js';
import { enoPrefix } from '../../../slices/rules.js';
import { Envelope } from '../../fleet/rules/envelope.js';
import type { Kinds } from '../../fleet/kinds.js';
import { directivesFor, refusalOf } from './options.js';
import { manifestHashAnnotation } from '../../fleet/rules/ready-rules.js';
import { storedOn } from '../../fleet/rules/records.js';

/** On a slice that an agent stores: a `Work`, as JSON. Every later release has to read it. */
const workAnnotation = 'weir.dev/work';

/** Where a local slice came from, and what its status needs. */
export interface Work {
  id: string;
  version: number;
  source: string;
  metadata: Metadata;
  /** Whether it is one slice of a set on a Weir hub, and for a part, its name there. */
  set?: true | undefined;
  part?: string | undefined;
  /** The user to write and delete as. */
  user?: string | undefined;
  /** The bundle's `manifestConfigs` that affect its status. */
  configs?: ManifestConfig[] | undefined;
  /** Why this version is not applied. The slice still holds the one before. */
  refused?: string | undefined;
}

export type Origin = Pick<Work, 'id' | 'version' | 'source' | 'metadata'>;

/** What the cluster has that decides how a bundle is stored. */
export interface StoredWork {
  namespace: string;
  /** The slice that already holds this resource. */
  existing: ResourceSlice | undefined;
  /** The parts that are stored for the set that the bundle is in. */
  parts: readonly ResourceSlice[];
  kinds: Kinds;
}

export function workOf(slice: KubeObject): Work | undefined {
  const work = storedOn(slice, workAnnotation);
  return typeof work.id === 'string' && typeof work.version === 'number' ? (work as unknown as Work) : undefined;
}

/** The slice that holds a bundle, or undefined for a head whose parts have to be stored first. */
export function localSlice(origin: Origin, bundle: ManifestBundle, stored: StoredWork): ResourceSlice | undefined {
  const account = bundle.executer?.subject.serviceAccount;
  const work = { ...origin, user: account && serviceAccountUser(account.namespace, account.name) };
  const envelope = Envelope.safeParse(bundle.weir);
  return envelope.success ? fromWeir(work, bundle, envelope.data, stored) : fromOtherSource(work, bundle, stored);
}

/** For a bundle from a Weir hub, the name of the local head of its set. */
export function localHeadOf(bundle: ManifestBundle): string | undefined {
  const envelope = Envelope.safeParse(bundle.weir);
  return envelope.success ? headName(envelope.data) : undefined;
}

/** From the name of the hub's set and not its UID, so that a hub restored from a backup takes its own slices over. */
function headName({ namespace, set }: Envelope): string {
  return localName(set, `${namespace}/${set}`);
}

function fromWeir(
  origin: Work,
  bundle: ManifestBundle,
  envelope: Envelope,
  stored: StoredWork,
): ResourceSlice | undefined {
  const head = headName(envelope);
  const work: Work = { ...origin, set: true, part: envelope.part };
  const resources = [
    ...bundle.manifests
      .slice(0, envelope.manifests)
      .map((manifest, index) => toResource(manifest, envelope.namespace, envelope.directives?.[index])),
    ...(envelope.tombstones ?? []).map((manifest) => ({ ...toResource(manifest, envelope.namespace), deleted: true })),
  ];
  if (envelope.part !== undefined) {
    const { metadata, spec = { resources } } = stored.existing ?? {};
    return sliceOf(metadata?.name ?? partName(head, resources), work, { [partAnnotation]: head }, spec, stored);
  }

  const localNames = new Map(
    stored.parts
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .map((part) => [workOf(part)?.part, part.metadata.name]),
  );
  if (envelope.parts?.some((name) => !localNames.has(name))) return undefined;
  const listed = (envelope.parts ?? []).map((name) => localNames.get(name)).join();
  const inherited = Object.entries(envelope.annotations ?? {}).filter(
    ([name]) => name.startsWith(enoPrefix) || name === headAnnotations.orphan,
  );
  const annotations = { ...Object.fromEntries(inherited), [headAnnotations.parts]: listed };
  return sliceOf(head, work, annotations, { resources, ...(listed && { synthesisUUID: digest(listed) }) }, stored);
}

function fromOtherSource(work: Work, bundle: ManifestBundle, stored: StoredWork): ResourceSlice {
  const { existing, kinds } = stored;
  const name = existing?.metadata.name ?? localName(work.metadata.name ?? 'work', work.id);
  const refused = refusalOf(bundle);
  if (refused) {
    const { user } = (existing && workOf(existing)) ?? {};
    return sliceOf(name, { ...work, user, refused }, {}, existing?.spec ?? { resources: [] }, stored);
  }
  const resources = bundle.manifests.map((manifest) =>
    toResource(manifest, 'default', directivesFor(manifest, bundle, kinds)),
  );
  const configs = bundle.manifestConfigs?.filter(
    ({ feedbackRules, conditionRules, updateStrategy }) =>
      feedbackRules?.length || conditionRules?.length || updateStrategy?.type === 'ReadOnly',
  );
  return sliceOf(name, { ...work, configs }, {}, { resources }, stored);
}

function sliceOf(
  name: string,
  work: Work,
  annotations: Record<string, string>,
  spec: ResourceSlice['spec'],
  { namespace }: StoredWork,
): ResourceSlice {
  const { apiVersion, kind } = ResourceSlice;
  return {
    apiVersion,
    kind,
    metadata: { namespace, name, annotations: { ...annotations, [workAnnotation]: canonicalJson(work) } },
    spec,
  };
}

/** Without a namespace of its own, an object would land in the agent's. One that is cluster-scoped drops it again. */
function toResource(
  manifest: Record<string, unknown>,
  namespace: string,
  directives: Record<string, string> = {},
): SliceResource {
  const { annotations: given, ...metadata } = isMap(manifest.metadata) ? manifest.metadata : {};
  const annotations = { ...(isMap(given) && given), [manifestHashAnnotation]: undefined, ...directives };
  return {
    manifest: canonicalJson({
      ...manifest,
      metadata: { ...metadata, namespace: metadata.namespace || namespace, annotations },
    }),
  };
}

function localName(readable: string, identity: string): string {
  const shortened = readable.toLowerCase().slice(0, 100);
  const words = shortened.match(/[a-z\d]+/g) ?? [];
  return [...words, digest(identity)].join('-');
}

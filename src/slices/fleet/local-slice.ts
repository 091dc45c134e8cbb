import type { ManifestBundle, ManifestConfig } from '../../types/manifest-bundle.js';
import type { KubeObject } from '../../types/object.js';
import { ResourceSlice, type SliceResource } from '../../types/resource-slice.js';
import { canonicalJson, digest, isMap } from '../digest.js';
import { headAnnotations, partAnnotation } from '../names.js';
import { partName } from '../pack.js';
import { enoPrefix } from '../rules.js';
import { Envelope } from './envelope.js';
import { directivesFor, refusalOf, type PluralOf } from './options.js';
import { manifestHashAnnotation } from './ready-rules.js';
import { storedOn } from './records.js';

/** On a slice that an agent stores: a `Work`, as JSON. Every later release has to read it. */
const workAnnotation = 'weir.dev/work';

/** Where a local slice came from, and what its status needs. */
export interface Work {
  id: string;
  version: number;
  source: string;
  metadata: {
    name?: string | undefined;
    labels?: Record<string, string> | undefined;
    annotations?: Record<string, string> | undefined;
  };
  /** Whether it is one slice of a set on a Weir hub, and for a part, its name there. */
  set?: true | undefined;
  part?: string | undefined;
  /** The user to write and delete as. */
  user?: string | undefined;
  /** Those of its options that are about status. */
  configs?: ManifestConfig[] | undefined;
  /** Why this version is not applied. The slice still holds the one before. */
  refused?: string | undefined;
}

export type Origin = Pick<Work, 'id' | 'version' | 'source' | 'metadata'>;

export interface Surroundings {
  namespace: string;
  /** The slice that already holds this resource. */
  existing: ResourceSlice | undefined;
  /** The parts that are stored for a local head. */
  partsOf(head: string): readonly KubeObject[];
  pluralOf: PluralOf;
}

export function workOf(slice: KubeObject): Work | undefined {
  const work = storedOn(slice, workAnnotation);
  return typeof work.id === 'string' && typeof work.version === 'number' ? (work as unknown as Work) : undefined;
}

/** The slice that holds a bundle, or undefined for a head whose parts have to be stored first. */
export function localSlice(origin: Origin, bundle: ManifestBundle, around: Surroundings): ResourceSlice | undefined {
  const account = bundle.executer?.subject.serviceAccount;
  const work = { ...origin, user: account && `system:serviceaccount:${account.namespace}:${account.name}` };
  const envelope = Envelope.safeParse(bundle.weir);
  return envelope.success ? fromWeir(work, bundle, envelope.data, around) : fromOthers(work, bundle, around);
}

/** Named after the hub's set and not its UID, so that a hub restored from a backup takes its own slices over. */
function fromWeir(
  origin: Work,
  bundle: ManifestBundle,
  envelope: Envelope,
  around: Surroundings,
): ResourceSlice | undefined {
  const head = localName(envelope.set, `${envelope.namespace}/${envelope.set}`);
  const work: Work = { ...origin, set: true, part: envelope.part };
  const resources = [
    ...bundle.manifests
      .slice(0, envelope.manifests)
      .map((manifest, index) => toResource(manifest, envelope.namespace, envelope.directives?.[index])),
    ...(envelope.tombstones ?? []).map((manifest) => ({ ...toResource(manifest, envelope.namespace), deleted: true })),
  ];
  if (envelope.part !== undefined) {
    const { metadata, spec = { resources } } = around.existing ?? {};
    return sliceOf(metadata?.name ?? partName(head, resources), work, { [partAnnotation]: head }, spec, around);
  }

  const stored = new Map(around.partsOf(head).map((part) => [workOf(part)?.part, part.metadata.name]));
  if (envelope.parts?.some((name) => !stored.has(name))) return undefined;
  const listed = (envelope.parts ?? []).map((name) => stored.get(name)).join();
  const inherited = Object.entries(envelope.annotations ?? {}).filter(([name]) => name.startsWith(enoPrefix));
  const annotations = { ...Object.fromEntries(inherited), [headAnnotations.parts]: listed };
  return sliceOf(head, work, annotations, { resources, ...(listed && { synthesisUUID: digest(listed) }) }, around);
}

function fromOthers(work: Work, bundle: ManifestBundle, around: Surroundings): ResourceSlice {
  const { existing, pluralOf } = around;
  const name = existing?.metadata.name ?? localName(work.metadata.name ?? 'work', work.id);
  const refused = refusalOf(bundle);
  if (refused) {
    const { user } = (existing && workOf(existing)) ?? {};
    return sliceOf(name, { ...work, user, refused }, {}, existing?.spec ?? { resources: [] }, around);
  }
  const resources = bundle.manifests.map((manifest) =>
    toResource(manifest, 'default', directivesFor(manifest, bundle, pluralOf)),
  );
  const configs = bundle.manifestConfigs?.filter(
    ({ feedbackRules, conditionRules, updateStrategy }) =>
      feedbackRules?.length || conditionRules?.length || updateStrategy?.type === 'ReadOnly',
  );
  return sliceOf(name, { ...work, configs }, {}, { resources }, around);
}

function sliceOf(
  name: string,
  work: Work,
  annotations: Record<string, string>,
  spec: ResourceSlice['spec'],
  { namespace }: Surroundings,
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
  const words =
    readable
      .toLowerCase()
      .slice(0, 100)
      .match(/[a-z\d]+/g) ?? [];
  return [...words, digest(identity)].join('-');
}

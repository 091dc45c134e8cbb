import { isDeepStrictEqual } from 'node:util';
import { canonicalJson, digest } from '../../../formats/digest.js';
import type { KubeObject, Staged, Write } from '../../../index.js';
import type { PackageManifest } from '../../../types/olm/package-manifest.js';
import { isObjectName } from '../../../types/names.js';
import { manifestOf, type Listing } from './manifest.js';

/** One package's name in one namespace, with what each of that namespace's catalogs says of it. */
export interface GatheredPackage {
  /** In order of preference. */
  readonly listings: readonly Listing[];
  /** The catalogs that cannot say now whether they have it. */
  readonly silent: readonly string[];
  /** The metadata of its PackageManifests. */
  readonly stored: readonly KubeObject[];
}

const annotations = {
  /** The package's name, which an object's name cannot always be. */
  package: 'weir.dev/package',
  /** `DIGEST/GENERATION` of the last write. With it, only metadata has to be watched. */
  content: 'weir.dev/content',
} as const;

export const packageKey = (namespace: string | undefined, name: string): string => `${namespace}/${name}`;

/** Undefined for a PackageManifest that Weir did not make. */
export function packageOf({ metadata }: KubeObject): string | undefined {
  const name = metadata.annotations?.[annotations.package];
  return name && packageKey(metadata.namespace, name);
}

function recordOn({ metadata }: KubeObject): { content: string | undefined; generation: number } {
  const [content, generation] = metadata.annotations?.[annotations.content]?.split('/') ?? [];
  return { content, generation: Number(generation) || 0 };
}

/** Whether someone besides Weir has changed its content. */
export const isEdited = (stored: KubeObject): boolean =>
  (stored.metadata.generation ?? 0) > recordOn(stored).generation;

/** What a silent catalog listed before stays as it is, under the name that it has. */
export function packageWrites({ listings, silent, stored }: GatheredPackage): Staged {
  const isKept = ({ metadata }: KubeObject): boolean => silent.includes(metadata.ownerReferences?.[0]?.name ?? '');
  const taken = stored.filter(isKept).map(({ metadata }) => metadata.name);
  const free = new Map(stored.filter((each) => !isKept(each)).map((each) => [each.metadata.name, each]));
  const wanted = listings.map((listing, rank) => {
    const { name } = listing.pkg;
    const isPlain = rank === 0 && isObjectName(name) && !taken.includes(name);
    return manifestOf(listing, isPlain ? name : qualifiedName(listing));
  });
  const unwanted = [...free.values()].filter(
    ({ metadata }) => !metadata.deletionTimestamp && !wanted.some((each) => each.metadata.name === metadata.name),
  );
  return {
    stages: [
      wanted.flatMap((manifest) => writesTowards(manifest, free.get(manifest.metadata.name))),
      unwanted.map((object): Write => ({ verb: 'delete', object })),
    ],
  };
}

function qualifiedName({ pkg, source }: Listing): string {
  const names = `${pkg.name}/${source.metadata.name}`;
  const words =
    names
      .toLowerCase()
      .slice(0, 200)
      .match(/[a-z\d]+/g) ?? [];
  return [...words, digest(names).slice(0, 8)].join('-');
}

function writesTowards(wanted: PackageManifest, present: KubeObject | undefined): Write[] {
  const content = digest(canonicalJson(wanted.status));
  const marks = ({ metadata }: KubeObject): unknown => [metadata.labels, metadata.ownerReferences];
  const isCurrent = present !== undefined && recordOn(present).content === content && !isEdited(present);
  if (isCurrent && isDeepStrictEqual(marks(present), marks(wanted))) return [];
  const notes = {
    ...present?.metadata.annotations,
    [annotations.package]: wanted.status!.packageName,
    [annotations.content]: `${content}/${(present?.metadata.generation ?? 0) + (isCurrent ? 0 : 1)}`,
  };
  const object = { ...wanted, metadata: { ...present?.metadata, ...wanted.metadata, annotations: notes } };
  return [{ verb: present ? 'update' : 'create', object }];
}

import { keyOf } from '../../index.js';
import { olmMarks } from '../../olm/names.js';
import { originOf } from '../../olm/catalog/source.js';
import { listOf } from '../../olm/refusal.js';
import type { CatalogSource } from '../../types/olm/index.js';
import { PackageManifest } from '../../types/olm/package-manifest.js';
import type { Survey } from './survey.js';

/** What would not carry over, and belongs to no one operator. */
export function clusterNotes({ unpackaged, abandoned, catalogs, groups, hasPackageServer }: Survey): string[] {
  const packageServer =
    `OLM's APIService v1.${PackageManifest.group} hides Weir's PackageManifests, and blocks the deletion of namespaces ` +
    'once its server has gone; delete it after stopping OLM.';
  return [
    ...unpackaged.map(
      ({ metadata }) =>
        `ClusterServiceVersion ${keyOf(metadata)} came from no catalog, so Weir leaves it alone, and nothing renews its certificates.`,
    ),
    ...abandoned.map(
      ({ kind, metadata }) =>
        `${kind} ${metadata.name} is left from ${metadata.labels?.[olmMarks.owner]}, which has gone. Weir does not remove it.`,
    ),
    ...catalogs.flatMap((catalog) => [...notesOnCatalog(catalog)]),
    ...groups
      .filter(({ spec }) => spec?.staticProvidedAPIs)
      .map(({ metadata }) => `OperatorGroup ${keyOf(metadata)} has staticProvidedAPIs, which Weir does not enforce.`),
    ...(hasPackageServer ? [packageServer] : []),
  ];
}

function* notesOnCatalog(catalog: CatalogSource): Generator<string> {
  const name = `CatalogSource ${keyOf(catalog.metadata)}`;
  const origin = originOf(catalog);
  if ('invalid' in origin) yield `${name} cannot be read: ${origin.invalid}.`;
  if ('image' in origin)
    yield `${name}: Weir's own pod pulls ${origin.image} and its bundles, without the nodes' mirrors, CAs or logins.`;
  const ignored = Object.keys(catalog.spec.grpcPodConfig ?? {}).filter((field) => field !== 'extractContent');
  if (ignored.length > 0) yield `${name} gets no pod, so grpcPodConfig's ${listOf(ignored)} will have no effect.`;
}

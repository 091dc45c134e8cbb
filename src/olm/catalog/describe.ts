import { z } from 'zod';
import { readDocuments } from '../../formats/documents.js';
import type { Unstructured } from '../../types/object.js';
import type { Bundle } from './bundle.js';
import { checked } from './errors.js';
import type { ChannelEntry, Property } from './model.js';
import { listOf, Properties } from './properties.js';

const text = z.string().nullish();
const apis = <Api extends z.ZodType>(api: Api) => z.object({ owned: listOf(api), required: listOf(api) }).nullish();
const Csv = z.object({
  metadata: z.object({
    name: z.string(),
    annotations: z.object({ 'olm.skipRange': text, 'olm.properties': text }).nullish(),
  }),
  spec: z.object({
    version: z.unknown().optional(),
    replaces: text,
    skips: listOf(z.string()),
    customresourcedefinitions: apis(z.object({ name: z.string(), version: text, kind: text })),
    apiservicedefinitions: apis(z.object({ group: text, version: text, kind: text })),
  }),
});
const Crd = z.object({
  spec: z.object({
    group: z.string(),
    names: z.object({ kind: z.string() }),
    versions: listOf(z.object({ name: z.string() })),
  }),
});

const read = (csv: Unstructured) => checked(Csv, csv, `ClusterServiceVersion ${csv.metadata.name}`);

/** The edges that a CSV declares. */
export function entryOf(csv: Unstructured): ChannelEntry {
  const { metadata, spec } = read(csv);
  const skipRange = metadata.annotations?.['olm.skipRange'];
  return {
    name: metadata.name,
    ...(spec.replaces && { replaces: spec.replaces }),
    ...(spec.skips.length > 0 && { skips: spec.skips }),
    ...(skipRange && { skipRange }),
  };
}

/** A CRD is listed once for each of its versions. */
export function ownedCrds(csv: Unstructured): { name: string; version?: string | null | undefined }[] {
  return read(csv).spec.customresourcedefinitions?.owned ?? [];
}

/** The properties that a catalog would list for a bundle, apart from its manifests. */
export function propertiesOf(bundle: Bundle, packageName: string): Property[] {
  const { metadata, spec } = read(bundle.csv);
  const declared = (side: 'owned' | 'required') => [
    ...(spec.customresourcedefinitions?.[side] ?? []).map(({ name, version, kind }) => {
      return { group: name.slice(name.indexOf('.') + 1), version, kind };
    }),
    ...(spec.apiservicedefinitions?.[side] ?? []),
  ];
  const shipped = bundle.objects
    .filter(({ kind }) => kind === 'CustomResourceDefinition')
    .map((crd) => checked(Crd, crd, `CustomResourceDefinition ${crd.metadata.name}`).spec)
    .flatMap(({ group, names, versions }) => versions.map(({ name }) => ({ group, version: name, kind: names.kind })));
  const annotation = 'the annotation olm.properties';
  const annotated = readDocuments(metadata.annotations?.['olm.properties'] ?? '', annotation)[0]?.value;
  return [
    { type: 'olm.package', value: { packageName, version: spec.version } },
    ...[...declared('owned').filter(({ version, kind }) => version && kind), ...shipped].map((value) => {
      return { type: 'olm.gvk', value };
    }),
    ...declared('required').map((value) => ({ type: 'olm.gvk.required', value })),
    ...[...checked(Properties, annotated, annotation), ...bundle.properties].filter(
      ({ type }) => type !== 'olm.package',
    ),
  ];
}

/** A bundle as a document of a file-based catalog, with its manifests inlined. */
export function bundleDocument(bundle: Bundle, packageName: string): object {
  const objects = [bundle.csv, ...bundle.objects].map((manifest) => ({
    type: 'olm.bundle.object',
    value: { data: Buffer.from(JSON.stringify(manifest)).toString('base64') },
  }));
  const properties = [...propertiesOf(bundle, packageName), ...objects];
  return { schema: 'olm.bundle', package: packageName, name: bundle.csv.metadata.name, image: '', properties };
}

import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { readDocuments } from '../../formats/documents.js';
import { isMap } from '../../types/json.js';
import { CsvDescription } from '../../types/olm/package-manifest.js';
import type { BundleSummary, Property } from './model.js';

const fieldsOf = (value: unknown): Record<string, unknown> => (isMap(value) ? value : {});
const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const textsIn = (value: unknown): Record<string, string> =>
  Object.fromEntries(
    Object.entries(fieldsOf(value)).filter((pair): pair is [string, string] => typeof pair[1] === 'string'),
  );

/** It is only for show, so a field that is malformed is left out, and fails nothing. */
function summaryOfCsv(csv: unknown, relatedImages?: unknown): BundleSummary {
  const [metadata, spec] = [fieldsOf(fieldsOf(csv).metadata), fieldsOf(fieldsOf(csv).spec)];
  const images = [...itemsOf(relatedImages), ...itemsOf(spec.relatedImages)].map((each) => fieldsOf(each).image);
  const given: Record<string, unknown> = {
    ...spec,
    annotations: metadata.annotations && textsIn(metadata.annotations),
    nativeApis: spec.nativeAPIs,
    relatedImages: images.length > 0 ? [...new Set(images)].filter(Boolean).sort() : undefined,
  };
  const fields = Object.entries(CsvDescription.shape).map(([name, schema]) => [
    name,
    schema.safeParse(given[name]).data,
  ]);
  return { labels: textsIn(metadata.labels), description: Object.fromEntries(fields) as CsvDescription };
}

/** From whichever of these manifests is a ClusterServiceVersion. */
export function summaryOfManifests(manifests: Iterable<Buffer | string>, relatedImages?: unknown): BundleSummary {
  for (const manifest of manifests) {
    if (!manifest.includes('ClusterServiceVersion')) continue;
    try {
      const csv = readDocuments(manifest, 'it').find(({ value }) => fieldsOf(value).kind === 'ClusterServiceVersion');
      if (csv) return summaryOfCsv(csv.value, relatedImages);
    } catch {
      // Installing the bundle reports it.
    }
  }
  return summaryOfCsv(undefined, relatedImages);
}

/** From a bundle of a file-based catalog. */
export function summaryOfProperties(properties: readonly Property[], relatedImages: unknown): BundleSummary {
  const valuesOf = (wanted: string) =>
    properties.filter(({ type }) => type === wanted).map(({ value }) => fieldsOf(value));
  const [described] = valuesOf('olm.csv.metadata');
  if (!described) {
    const encoded = valuesOf('olm.bundle.object').flatMap(({ data }) => (typeof data === 'string' ? data : []));
    return summaryOfManifests(
      encoded.map((data) => Buffer.from(data, 'base64')),
      relatedImages,
    );
  }
  const { crdDescriptions: customresourcedefinitions, apiServiceDefinitions: apiservicedefinitions } = described;
  const spec = { ...described, customresourcedefinitions, apiservicedefinitions };
  return summaryOfCsv({ metadata: described, spec }, relatedImages);
}

/** Holds a summary compressed, since it is mostly prose and examples, and is seldom read. */
export function compressed(summary: BundleSummary): () => Promise<BundleSummary> {
  // A copy, since zlib's result is a view of a larger buffer.
  return decompressor(new Uint8Array(deflateRawSync(JSON.stringify(summary))));
}

/** A function of its own, so that the closure holds the bytes alone. */
function decompressor(bytes: Uint8Array): () => Promise<BundleSummary> {
  return () => Promise.resolve(JSON.parse(inflateRawSync(bytes).toString()) as BundleSummary);
}

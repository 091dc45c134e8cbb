import type { Unstructured } from '../../index.js';
import { annotations, olmMarks } from '../../olm/names.js';
import type { ParsedCsv } from '../../olm/render/csv.js';
import { certificateName } from '../../olm/render/names.js';
import { servingDeployments } from '../../olm/render/webhooks.js';
import { isSecret } from '../../slices/entry.js';
import { manifestAnnotations } from '../../slices/names.js';
import { isMap } from '../../types/json.js';

/** These follow from the version or the certificate, and `shared` never reaches the object. */
const derived = new Set<string>([manifestAnnotations.shared, annotations.certificate, olmMarks.authorityHash]);

/**
 * An operator's objects without its webhook certificates. Weir issues those only as a hop goes ahead, renews them on its
 * own, and makes others for each cluster, so they would differ in diffs that are otherwise empty or alike.
 */
export function withoutNoise(
  objects: readonly Unstructured[],
  csvs: readonly (ParsedCsv | undefined)[],
): Unstructured[] {
  const certificates = csvs.flatMap((csv) => (csv ? servingDeployments(csv) : [])).map(certificateName);
  const clean = (value: unknown, parent: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => clean(item, parent));
    if (!isMap(value) || parent === 'openAPIV3Schema') return value;
    const fields = Object.entries(value)
      .filter(([key]) => !(parent === 'annotations' && derived.has(key)))
      .filter(([key]) => !(parent === 'clientConfig' && key === 'caBundle' && certificates.length > 0))
      .map(([key, content]) => [key, clean(content, key)] as const)
      .filter(([key, content]) => !(key === 'annotations' && isMap(content) && Object.keys(content).length === 0));
    return Object.fromEntries(fields);
  };
  return objects
    .filter((object) => !(isSecret(object) && certificates.includes(object.metadata.name)))
    .map((object) => clean(object, '') as Unstructured);
}

import { canonicalJson } from '../../formats/digest.js';
import type { Constraint, Property } from '../catalog/model.js';
import { Properties } from '../catalog/properties.js';
import type { Release } from '../resolve/requirements.js';
import type { ParsedCsv } from './csv.js';

/** On a ClusterServiceVersion and its pods. OLM resolves from it what the operator is, gives and needs. */
export const propertiesAnnotation = 'operatorframework.io/properties';

/** That annotation's text, with the keys and the properties in the order of a catalog that `opm` has rendered. */
export function renderProperties(
  { package: packageName, version, provides, requires }: Release,
  csv: ParsedCsv,
): string {
  const provided = provides.map((api): Property => {
    const [group, version, kind] = api.split('/');
    return { type: 'olm.gvk', value: { group, version, kind } };
  });
  const all = [
    { type: 'olm.package', value: { packageName, version } },
    ...provided,
    ...requires.map(requirement),
    ...declaredBy(csv),
  ];
  return `{"properties":[${[...new Set(all.map(canonicalJson))].sort().join()}]}`;
}

/** Such as `olm.maxOpenShiftVersion`. Those that resolution reads are in the release already, as the catalog has them. */
function declaredBy({ metadata }: ParsedCsv): Property[] {
  try {
    const declared = Properties.parse(JSON.parse(metadata.annotations['olm.properties'] ?? '[]'));
    return declared.filter(({ type }) => !/^olm\.(package|gvk|constraint)/.test(type));
  } catch {
    return [];
  }
}

function requirement(constraint: Constraint): Property {
  if (constraint.gvk) return { type: 'olm.gvk.required', value: constraint.gvk };
  if (constraint.package) return { type: 'olm.package.required', value: constraint.package };
  return { type: 'olm.constraint', value: constraint };
}

import { canonicalJson } from '../../formats/digest.js';
import type { Constraint, Property } from '../catalog/model.js';
import type { Release } from '../resolve/requirements.js';

/** On a ClusterServiceVersion and its pods. OLM resolves from it what the operator is, gives and needs. */
export const propertiesAnnotation = 'operatorframework.io/properties';

/** That annotation's text, with the keys and the properties in the order of a catalog that `opm` has rendered. */
export function propertiesOf({ package: packageName, version, provides, requires }: Release): string {
  const provided = provides.map((api): Property => {
    const [group, version, kind] = api.split('/');
    return { type: 'olm.gvk', value: { group, version, kind } };
  });
  const all = [{ type: 'olm.package', value: { packageName, version } }, ...provided, ...requires.map(requirement)];
  return `{"properties":[${all.map(canonicalJson).sort().join()}]}`;
}

function requirement(constraint: Constraint): Property {
  if (constraint.gvk) return { type: 'olm.gvk.required', value: constraint.gvk };
  if (constraint.package) return { type: 'olm.package.required', value: constraint.package };
  return { type: 'olm.constraint', value: constraint };
}

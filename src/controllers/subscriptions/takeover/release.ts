import { recordOf } from '../../../olm/catalog/properties.js';
import { orRefusal, Refusal } from '../../../olm/refusal.js';
import { invalidBundle } from '../../../olm/render/csv.js';
import { releaseOf, type Release } from '../../../olm/resolve/requirements.js';
import type { ClusterServiceVersion } from '../../../types/olm/index.js';
import { versionOf } from '../rules/operator.js';
import { isLeftByOlm, packageOn, propertiesOn } from './marks.js';

/** What a version provides and requires, by the properties that OLM kept. Throws a `Refusal` if they are malformed. */
export function releaseFrom(csv: ClusterServiceVersion, pkg: string): Release {
  const { name, version } = versionOf(csv);
  const identity = { type: 'olm.package', value: { packageName: pkg, version } };
  const others = propertiesOn(csv).filter(({ type }) => type !== identity.type);
  try {
    return releaseOf(recordOf({ name, package: pkg }, [identity, ...others]));
  } catch (error) {
    throw invalidBundle(name, (error as Error).message);
  }
}

/** Operators are taken over one by one, and the others have to reckon with one that has no set yet. */
export function releaseLeftByOlm(csv: ClusterServiceVersion): Release | undefined {
  const pkg = isLeftByOlm(csv) && packageOn(csv);
  const release = pkg ? orRefusal(() => releaseFrom(csv, pkg)) : undefined;
  return release instanceof Refusal ? undefined : release;
}

import type { GroupVersionKind } from '../../types/kind.js';
import type { BundleRecord, Constraint } from '../catalog/model.js';
import type { Version } from './channel.js';
import { unsatisfiable } from './offers.js';
import { parseRange } from './range.js';

/** A version of a package, with what it gives and needs. It is stored, so that it outlives its catalog entry. */
export interface Release extends Version {
  readonly package: string;
  /** APIs, as `group/version/Kind`. */
  readonly provides: readonly string[];
  /** Each needs one other operator in the namespace that meets it. */
  readonly requires: readonly Constraint[];
}

export function releaseOf(record: BundleRecord): Release {
  // An `all` at the top lists separate needs, which different operators may meet.
  const separate = (constraint: Constraint): readonly Constraint[] => {
    const parts = constraint.all?.constraints;
    return parts && !parts.some((part) => part.not) ? parts.flatMap(separate) : [constraint];
  };
  return {
    package: record.package,
    name: record.name,
    version: record.version,
    provides: [...new Set(record.providedApis.map(apiName))],
    requires: [
      ...record.requiredPackages.map((required) => ({ package: required })),
      ...record.requiredApis.map((gvk) => ({ gvk })),
      ...record.constraints.flatMap(separate),
    ],
  };
}

export function apiName({ group, version, kind }: GroupVersionKind): string {
  return `${group}/${version}/${kind}`;
}

export function meets(release: Release, constraint: Constraint): boolean {
  const { gvk, package: pkg, all, any, not } = constraint;
  const met = (part: Constraint): boolean => meets(release, part);
  if (gvk) return release.provides.includes(apiName(gvk));
  if (pkg) return release.package === pkg.packageName && Boolean(parseRange(pkg.versionRange)?.(release.version));
  return all?.constraints.every(met) ?? any?.constraints.some(met) ?? (not !== undefined && !not.constraints.some(met));
}

/** The packages and APIs of which a release needs at least one to meet the constraint. */
export function packagesAndApisOf({ gvk, package: pkg, all, any }: Constraint): string[] {
  if (gvk) return [apiName(gvk)];
  return pkg ? [pkg.packageName] : ((all ?? any)?.constraints.flatMap(packagesAndApisOf) ?? []);
}

/** Refuses, by name, a constraint whose truth Weir cannot tell. */
export function assertEvaluable(release: Release): void {
  const refuse = (what: string): never => {
    throw unsatisfiable(`${release.name} has ${what}, which Weir cannot evaluate; choose a version without it.`);
  };
  const check = ({ failureMessage, ...constraint }: Constraint): void => {
    const { gvk, package: pkg, all, any, not, cel } = constraint;
    const parts = (all ?? any ?? not)?.constraints;
    if (pkg && !parseRange(pkg.versionRange)) refuse(`the range "${pkg.versionRange}" for package ${pkg.packageName}`);
    if (Array.isArray(parts)) parts.forEach(check);
    else if (!gvk && !pkg)
      refuse(`an olm.constraint of type ${Object.keys(constraint).join()}${cel ? ` (${cel.rule})` : ''}`);
  };
  for (const constraint of release.requires) {
    check(constraint);
    if (packagesAndApisOf(constraint).length === 0)
      refuse(`the olm.constraint "${describe(constraint)}" with nothing to install for it`);
  }
}

export function describe({ gvk, package: pkg, all, any, not }: Constraint): string {
  if (gvk) return `API ${apiName(gvk)}`;
  if (pkg) return `package ${pkg.packageName} ${pkg.versionRange}`;
  const parts = (all ?? any ?? not)?.constraints.map(describe) ?? [];
  return `${all ? 'all' : any ? 'one' : 'none'} of (${parts.join(', ')})`;
}

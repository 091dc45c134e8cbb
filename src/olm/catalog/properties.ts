import valid from 'semver/functions/valid.js';
import { z } from 'zod';
import { checked } from './errors.js';
import type { BundleRecord, Constraint, Property } from './model.js';

/** A list that may be left out, or written as a key with nothing after it. */
export const listOf = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z
    .array(item)
    .nullish()
    .transform((list) => list ?? []);

export const Properties: z.ZodType<Property[]> = listOf(z.object({ type: z.string(), value: z.unknown().optional() }));

const Gvk = z.object({ group: z.string().default(''), version: z.string(), kind: z.string() });
const Requirement = z.object({ packageName: z.string(), versionRange: z.string() });
const Version = z.string().refine((text) => valid(text) !== null, 'expected a semantic version such as 1.2.3');
const Identity = z.object({ packageName: z.string(), version: Version });
const Compound = z.object({ constraints: z.array(z.lazy(() => AnyConstraint)) }).optional();
// Loose, so that resolution can refuse an unknown kind of constraint by its name.
const AnyConstraint: z.ZodType<Constraint> = z.looseObject({
  failureMessage: z.string().optional(),
  gvk: Gvk.optional(),
  package: Requirement.optional(),
  all: Compound,
  any: Compound,
  not: Compound,
  cel: z.object({ rule: z.string() }).optional(),
});

/** Resolution refuses it as it does an unknown kind, so it costs one bundle and not the whole package. */
const malformed = { malformed: true } as Constraint;

/** Respells a dependency, as `dependencies.yaml` and the gRPC API give it, as a catalog's property. */
export function requirementOf({ type, value }: Property): Property {
  if (type === 'olm.gvk') return { type: 'olm.gvk.required', value };
  if (type === 'olm.constraint') return { type, value };
  // Dropping a dependency of an unknown type would install a bundle without it.
  if (type !== 'olm.package') return { type: 'olm.constraint', value: { [type]: value } };
  const { packageName, version } = Object(value) as Record<string, unknown>;
  return { type: 'olm.package.required', value: { packageName, versionRange: version } };
}

/** Keeps what resolution needs of a bundle's properties, each once. */
export function recordOf(
  bundle: Pick<BundleRecord, 'name' | 'package' | 'image'>,
  properties: readonly Property[],
): BundleRecord {
  const all = <Schema extends z.ZodType>(wanted: string, schema: Schema): z.output<Schema>[] => {
    const values = properties
      .filter(({ type }) => type === wanted)
      .map(({ value }) => checked(schema, value, `property ${wanted} of bundle ${bundle.name}`));
    return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
  };
  const [identity, ...others] = all('olm.package', Identity);
  if (identity?.packageName !== bundle.package || others.length > 0) {
    throw new Error(`bundle ${bundle.name} needs exactly one olm.package property, naming ${bundle.package}`);
  }
  return {
    name: bundle.name,
    package: bundle.package,
    version: identity.version.trim().replace(/^v/, ''),
    ...(bundle.image && { image: bundle.image }),
    providedApis: all('olm.gvk', Gvk),
    requiredApis: all('olm.gvk.required', Gvk),
    requiredPackages: all('olm.package.required', Requirement),
    constraints: all('olm.constraint', AnyConstraint.catch(malformed)),
    ...(properties.some(({ type }) => type === 'olm.deprecated') && { withdrawn: true }),
  };
}

import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { AdmissionHooks } from './admission.js';
import type { CustomResourceDefinition } from './builtin.js';
import { crdOf, type CrdVersion, type WebhookClientConfig } from './crd/definition.js';
import { structuralSchema } from './crd/structural-schema.js';
import { kind, type Kind, type KindId } from './kind.js';
import type { KubeObject, Naming } from './object.js';

export interface Column {
  name: string;
  jsonPath: string;
  type?: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  /** Above 0, the column shows only with `-o wide`. */
  priority?: number;
}

export interface KindDefinition<Spec extends z.ZodType, Status extends z.ZodType>
  extends KindId, AdmissionHooks<CustomObject<z.output<Spec>, z.output<Status>>> {
  shortNames?: string[];
  categories?: string[];
  columns?: Column[];
  spec: Spec;
  /** Giving one turns the status subresource on. */
  status?: Status;
}

export interface CustomObject<Spec, Status> extends KubeObject {
  kind: string & Naming<CustomObject<Spec, Status>>;
  spec: Spec;
  status?: Status;
}

export interface CustomKind<T extends KubeObject = KubeObject> extends Kind<T> {
  crd(): CustomResourceDefinition;
  /** Returns the object with its defaults filled in, or throws an error that names each bad field. */
  parse(value: unknown): T;
}

/** Between a version and the stored one. Each function returns a whole object, and its `apiVersion` is then set. */
export interface Conversion<Stored, Other> {
  fromStorage(this: void, object: Stored): Omit<Other, 'apiVersion'>;
  toStorage(this: void, object: Other): Omit<Stored, 'apiVersion'>;
}

/** What `defineKind` returns. */
export interface DefinedKind<T extends KubeObject = KubeObject, Name extends string = string> extends CustomKind<T> {
  readonly apiVersion: string & Naming<Omit<T, 'kind'> & { kind: Name }>;
  readonly hooks: AdmissionHooks<T>;
  /** The versions that are served besides this one, which is the one that is stored. */
  readonly otherVersions: readonly { kind: DefinedKind; conversion?: Conversion<KubeObject, KubeObject> }[];
  /** A version that needs converting is left out unless `webhook` says where the server finds the converter. */
  crd(webhook?: WebhookClientConfig): CustomResourceDefinition;
  /** This kind, with another version served too. Only versions with the same schema can do without a `conversion`. */
  withVersion<Other extends KubeObject>(
    other: DefinedKind<Other>,
    conversion?: Conversion<T, NoInfer<Other>>,
  ): DefinedKind<T, Name>;
  /** An object of any of its versions, as it is in another. */
  convert<To extends KubeObject>(object: KubeObject, to: Kind<To>): To;
}

/** Declares a custom kind once, for its type, its validation and its CRD. It throws for a schema that a CRD cannot hold. */
export function defineKind<Spec extends z.ZodType, Status extends z.ZodType = z.ZodNever, Name extends string = string>(
  definition: KindDefinition<Spec, Status> & { kind: Name },
): DefinedKind<CustomObject<z.output<Spec>, z.output<Status>>, Name> {
  type T = CustomObject<z.output<Spec>, z.output<Status>>;
  const declared = kind<T>(definition);
  for (const part of ['spec', 'status'] as const)
    if (definition[part] && !(definition[part] instanceof z.core.$ZodType))
      throw new TypeError(`The ${part} of ${declared.kind} has to be a Zod schema, such as z.object({ ... }).`);
  const body = z.object({ spec: definition.spec, ...(definition.status && { status: definition.status.optional() }) });
  const whole = body.extend({
    apiVersion: z.literal(declared.apiVersion),
    kind: z.literal(declared.kind),
    metadata: z.looseObject({ name: z.string() }),
  });
  const own = versionOf(definition, body);
  const { validate, validateDelete } = definition;

  const having = (others: DefinedKind['otherVersions']): DefinedKind<T, Name> => ({
    ...declared,
    hooks: { default: definition.default, validate, validateDelete },
    otherVersions: others,
    parse(value) {
      const result = whole.safeParse(value);
      if (result.success) return result.data as unknown as T;
      const faults = result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
      throw new Error(`Invalid ${declared.kind}: ${faults.join('; ')}`);
    },
    crd(webhook) {
      const served = others.filter(({ conversion }) => webhook ?? !conversion);
      const versions = [own, ...served.map((other) => other.kind.crd().spec.versions[0]!)];
      return crdOf(
        { ...definition, ...declared },
        versions,
        served.some(({ conversion }) => conversion) ? webhook : undefined,
      );
    },
    withVersion(other, conversion) {
      assertVersion(other, [declared, ...others.map((each) => each.kind)]);
      if (!conversion && !isDeepStrictEqual(other.crd().spec.versions[0]!.schema, own.schema))
        throw new Error(
          `${other.apiVersion} has another schema than ${declared.apiVersion}; give withVersion a fromStorage and a toStorage.`,
        );
      return having([...others, { kind: other, conversion }]);
    },
    convert: <To extends KubeObject>(object: KubeObject, to: Kind<To>) => converted(object, to, declared, others) as To,
  });
  return having([]);
}

function versionOf(
  { kind, version, status, columns }: KindDefinition<z.ZodType, z.ZodType>,
  body: z.ZodType,
): CrdVersion {
  const schema = structuralSchema(body, kind);
  const identity = { apiVersion: { type: 'string' }, kind: { type: 'string' }, metadata: { type: 'object' } };
  return {
    name: version,
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { ...schema, properties: { ...identity, ...schema.properties } } },
    ...(status && { subresources: { status: {} } }),
    ...(columns && { additionalPrinterColumns: columns.map((column) => ({ type: 'string', ...column })) }),
  };
}

function assertVersion(other: DefinedKind, [stored, ...known]: readonly [Kind, ...Kind[]]): void {
  const differing = (['group', 'kind', 'plural', 'scope'] as const).find((field) => other[field] !== stored[field]);
  if (differing)
    throw new Error(`A version of ${stored.name} needs the same ${differing}, and has ${other[differing]}.`);
  if ([stored, ...known].some(({ version }) => version === other.version))
    throw new Error(`${stored.name} has the version ${other.version} already.`);
  if (other.otherVersions.length > 0) throw new Error(`Add each version of ${stored.name} to the one that is stored.`);
}

function converted(object: KubeObject, to: Kind, stored: Kind, others: DefinedKind['otherVersions']): KubeObject {
  const conversionOf = (apiVersion: string): Conversion<KubeObject, KubeObject> | undefined => {
    const other = others.find((each) => each.kind.apiVersion === apiVersion);
    if (!other && apiVersion !== stored.apiVersion) throw new Error(`${stored.name} has no version ${apiVersion}.`);
    return other?.conversion;
  };
  const [source, target] = [conversionOf(object.apiVersion), conversionOf(to.apiVersion)];
  if (object.apiVersion === to.apiVersion) return object;
  const copy = structuredClone(object);
  const inStorage = { ...(source ? source.toStorage(copy) : copy), apiVersion: stored.apiVersion };
  return { ...(target ? target.fromStorage(inStorage) : inStorage), apiVersion: to.apiVersion };
}

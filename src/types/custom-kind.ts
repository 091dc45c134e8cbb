import { z } from 'zod';
import type { CustomResourceDefinition } from './builtin.js';
import { kind, type Kind, type KindId } from './kind.js';
import type { KubeObject } from './object.js';
import { structuralSchema } from './structural-schema.js';

export interface Column {
  name: string;
  jsonPath: string;
  type?: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  /** Above 0, the column shows only with `-o wide`. */
  priority?: number;
}

export interface KindDefinition<Spec extends z.ZodType, Status extends z.ZodType> extends KindId {
  shortNames?: string[];
  categories?: string[];
  columns?: Column[];
  spec: Spec;
  /** Giving one turns the status subresource on. */
  status?: Status;
}

export interface CustomObject<Spec, Status> extends KubeObject {
  spec: Spec;
  status?: Status;
}

export interface CustomKind<T extends KubeObject = KubeObject> extends Kind<T> {
  crd(): CustomResourceDefinition;
  /** Returns the object with its defaults filled in, or throws an error that names each bad field. */
  parse(value: unknown): T;
}

/** Declares a custom kind once, for its type, its validation and its CRD. */
export function defineKind<Spec extends z.ZodType, Status extends z.ZodType = z.ZodNever>(
  definition: KindDefinition<Spec, Status>,
): CustomKind<CustomObject<z.output<Spec>, z.output<Status>>> {
  type T = CustomObject<z.output<Spec>, z.output<Status>>;
  const declared = kind<T>(definition);
  const body = z.object({ spec: definition.spec, ...(definition.status && { status: definition.status.optional() }) });
  const whole = body.extend({
    apiVersion: z.literal(declared.apiVersion),
    kind: z.literal(declared.kind),
    metadata: z.looseObject({ name: z.string() }),
  });
  return {
    ...declared,
    crd: () => crdOf({ ...definition, ...declared }, body),
    parse(value) {
      const result = whole.safeParse(value);
      if (result.success) return result.data as unknown as T;
      const faults = result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
      throw new Error(`Invalid ${declared.kind}: ${faults.join('; ')}`);
    },
  };
}

function crdOf(definition: KindDefinition<z.ZodType, z.ZodType> & Kind, body: z.ZodType): CustomResourceDefinition {
  const { group, version, kind, shortNames, categories, columns, scope, plural } = definition;
  const singular = kind.toLowerCase();
  const schema = structuralSchema(body, kind);
  const identity = { apiVersion: { type: 'string' }, kind: { type: 'string' }, metadata: { type: 'object' } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular,
        ...(shortNames && { shortNames }),
        ...(categories && { categories }),
      },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { ...schema, properties: { ...identity, ...schema.properties } } },
          ...(definition.status && { subresources: { status: {} } }),
          ...(columns && { additionalPrinterColumns: columns.map((column) => ({ type: 'string', ...column })) }),
        },
      ],
    },
  };
}

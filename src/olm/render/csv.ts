import { z } from 'zod';
import type { Deployment } from '../../types/builtin.js';
import type { Unstructured } from '../../types/object.js';
import { embedded } from '../../types/embedded.js';
import { Refusal } from '../refusal.js';
import { knownFields } from './known-fields.js';

const list = <T extends z.ZodType>(item: T): z.ZodDefault<z.ZodArray<T>> => z.array(item).default([]);
const text = z.string().default('');
const strings = z.array(z.string()).optional();
/** An unquoted `true` or `1` is a slip that would cost the whole install. */
const textMap = z.record(z.string(), z.coerce.string());

/** The order of these keys is part of the names that are hashed from them. */
const Permission = z.object({
  serviceAccountName: z.string().default(''),
  rules: list(
    z.object({
      verbs: list(z.string()),
      apiGroups: strings,
      resources: strings,
      resourceNames: strings,
      nonResourceURLs: strings,
    }),
  ),
});
export type Permission = z.output<typeof Permission>;

const podSpec = z.looseObject({ containers: z.array(z.looseObject({ name: z.string() })) });
const deploymentSpec = z.looseObject({
  selector: embedded(),
  template: z.looseObject({
    metadata: z.object({ name: z.string(), labels: textMap, annotations: textMap }).partial().optional(),
    spec: podSpec,
  }),
}) as unknown as z.ZodType<NonNullable<Deployment['spec']>>;

const Webhook = z.object({
  type: z.enum(['ValidatingAdmissionWebhook', 'MutatingAdmissionWebhook', 'ConversionWebhook']),
  generateName: z.string().default(''),
  deploymentName: z.string().default(''),
  containerPort: z
    .int()
    .default(0)
    .transform((port) => port || 443),
  targetPort: z.union([z.int(), z.string()]).optional(),
  webhookPath: z.string().optional(),
  conversionCRDs: list(z.string()),
  admissionReviewVersions: list(z.string()),
  rules: z
    .array(
      z.object({
        apiGroups: strings,
        apiVersions: strings,
        operations: strings,
        resources: strings,
        scope: z.string().optional(),
      }),
    )
    .optional(),
  failurePolicy: z.string().optional(),
  matchPolicy: z.string().optional(),
  objectSelector: embedded().optional(),
  sideEffects: z.string().optional(),
  timeoutSeconds: z.int().optional(),
  reinvocationPolicy: z.string().optional(),
});
export type Webhook = z.output<typeof Webhook>;

const apis = list(z.object({ name: z.string(), version: z.string().default(''), kind: z.string().default('') }));

/** A field that is only passed on to those who read the installed CSV. One that is malformed is left out. */
const passedOn = <T extends z.ZodType>(field: T): z.ZodCatch<z.ZodOptional<T>> => field.optional().catch(undefined);

const ParsedCsv = z.object({
  metadata: z.object({ name: z.string(), annotations: textMap.default({}), labels: passedOn(textMap) }),
  spec: z.object({
    displayName: z.string().default(''),
    minKubeVersion: z.coerce.string().optional(),
    provider: passedOn(z.object({ name: z.string(), url: z.string() }).partial()),
    maturity: passedOn(z.string()),
    keywords: passedOn(z.array(z.string())),
    links: passedOn(z.array(z.object({ name: z.string(), url: z.string() }).partial())),
    maintainers: passedOn(z.array(z.object({ name: z.string(), email: z.string() }).partial())),
    labels: passedOn(textMap),
    skips: passedOn(z.array(z.string())),
    relatedImages: z.array(z.object({ name: text, image: text })).catch([]),
    installModes: list(z.object({ type: z.string(), supported: z.boolean().default(false) })),
    customresourcedefinitions: z.object({ owned: apis, required: apis }).prefault({}),
    apiservicedefinitions: z.object({ owned: list(embedded()) }).prefault({}),
    webhookdefinitions: list(Webhook),
    /** Absent from the records of earlier releases, whose digests would change if it were filled in. */
    nativeAPIs: z.array(z.object({ group: text, version: text, kind: text })).optional(),
    install: z.object({
      spec: z.object({
        deployments: list(
          z.object({
            name: z.string(),
            label: textMap.optional(),
            spec: deploymentSpec.transform((spec) => knownFields('V1DeploymentSpec', spec)),
          }),
        ),
        permissions: list(Permission),
        clusterPermissions: list(Permission),
      }),
    }),
  }),
});

/**
 * A bundle's ClusterServiceVersion, less what only a console shows: its icon, description and descriptors. Those can be
 * most of its size, and this is stored in an annotation.
 */
export type ParsedCsv = z.output<typeof ParsedCsv>;

/** Published CSVs are often invalid in fields that have no effect, so only one that has an effect can be wrong. */
export function parseCsv(manifest: Pick<Unstructured, 'metadata'>): ParsedCsv {
  const result = ParsedCsv.safeParse(withoutNulls(manifest));
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0]!;
  throw invalidBundle(manifest.metadata.name, `its ${path.join('.')} is wrong (${message})`);
}

/** Whether this CSV was recorded by Weir's first release, which kept only the fields that decide the install. */
export function isAbridged({ spec }: ParsedCsv): boolean {
  return !('relatedImages' in spec);
}

export function invalidBundle(name: string, fault: string): Refusal {
  return new Refusal(
    'InvalidInstallStrategy',
    `${name} cannot be installed because ${fault}; fix the bundle or choose another version.`,
  );
}

/** A copy in which a null field is an absent one, as it is to Go. */
export function withoutNulls<T>(data: T): T {
  return JSON.parse(JSON.stringify(data, (_, value: unknown) => value ?? undefined)) as T;
}

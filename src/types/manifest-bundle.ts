import { z } from 'zod';

// Go leaves out or nulls whatever is empty, and has no defaults. Parsing gives each field the zero value that Go would.
const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
const optional = <Type extends z.ZodType>(type: Type): z.ZodOptional<z.ZodType<z.output<Type> | undefined>> =>
  type
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();

/** `resource` is the plural, and the core group is empty. */
const ResourceId = z.object({ group: text, resource: text, namespace: text, name: text });
export type ResourceId = z.output<typeof ResourceId>;

const ConditionRule = z.object({
  condition: text,
  type: text,
  celExpressions: optional(z.array(z.string())),
  message: optional(z.string()),
  messageExpression: optional(z.string()),
});
export type ConditionRule = z.output<typeof ConditionRule>;

const FeedbackRule = z.object({
  type: text,
  jsonPaths: optional(z.array(z.object({ name: text, path: text, version: optional(z.string()) }))),
});
export type FeedbackRule = z.output<typeof FeedbackRule>;

const ManifestConfig = z.object({
  resourceIdentifier: ResourceId,
  updateStrategy: optional(
    z.object({
      type: text,
      serverSideApply: optional(
        z.object({
          force: optional(z.boolean()),
          fieldManager: optional(z.string()),
          ignoreFields: optional(z.array(z.unknown())),
        }),
      ),
    }),
  ),
  feedbackRules: optional(z.array(FeedbackRule)),
  conditionRules: optional(z.array(ConditionRule)),
  feedbackScrapeType: optional(z.string()),
});
export type ManifestConfig = z.output<typeof ManifestConfig>;

/** What Open Cluster Management sends to a cluster. Fields that it does not define are kept, and its agent ignores them. */
export const ManifestBundle = z.looseObject({
  manifests: z.array(z.record(z.string(), z.unknown())),
  deleteOption: optional(
    z.object({
      propagationPolicy: text,
      selectivelyOrphans: optional(z.object({ orphaningRules: optional(z.array(ResourceId)) })),
      ttlSecondsAfterFinished: optional(z.number()),
    }),
  ),
  manifestConfigs: optional(z.array(ManifestConfig)),
  /** Spelt so on the wire. */
  executer: optional(
    z.object({
      subject: z.object({ type: text, serviceAccount: optional(z.object({ namespace: text, name: text })) }),
    }),
  ),
});
export type ManifestBundle = z.output<typeof ManifestBundle>;

const WorkCondition = z.object({
  type: text,
  status: text,
  observedGeneration: optional(z.number()),
  lastTransitionTime: optional(z.iso.datetime({ offset: true })),
  reason: text,
  message: text,
});
export type WorkCondition = z.output<typeof WorkCondition>;

const FeedbackValue = z.object({
  name: text,
  fieldValue: z.object({
    type: text,
    integer: optional(z.number()),
    string: optional(z.string()),
    boolean: optional(z.boolean()),
    jsonRaw: optional(z.string()),
  }),
});
export type FeedbackValue = z.output<typeof FeedbackValue>;

const ManifestStatus = z.object({
  resourceMeta: z
    .object({ ordinal: z.number().default(0), version: text, kind: text, ...ResourceId.shape })
    .prefault({}),
  statusFeedback: z.object({ values: optional(z.array(FeedbackValue)) }).default({}),
  conditions: optional(z.array(WorkCondition)),
});
export type ManifestStatus = z.output<typeof ManifestStatus>;

export const ManifestBundleStatus = z.object({
  conditions: optional(z.array(WorkCondition)),
  resourceStatus: optional(z.array(ManifestStatus)),
});
export type ManifestBundleStatus = z.output<typeof ManifestBundleStatus>;

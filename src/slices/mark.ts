import { z } from 'zod';
import type { KubeObject } from '../types/object.js';
import { canonicalJson, digest } from '../formats/digest.js';
import { identityOf } from './identity.js';
import { markAnnotation, setLabel } from './names.js';
import type { Rules } from './rules.js';

const Mark = z.object({
  /** The key of the owning set's head. */
  set: z.string(),
  /**
   * The object's own identity. A child that has inherited the annotation from its parent has another, and so is not
   * taken for owned.
   */
  id: z.string(),
  /** Of the manifest. Absent on an object that has passed to this set, until the set applies it. */
  hash: z.string().optional(),
  /** Of the manifest as its overrides had made it when it was written. */
  overridden: z.string().optional(),
  deletionGroup: z.number().optional(),
  deletionStrategy: z.enum(['orphan', 'foreground']).optional(),
  keep: z.boolean().optional(),
  shared: z.object({ name: z.string(), version: z.string() }).optional(),
  editable: z.string().optional(),
});

/** What an applied object says about itself. It is all that pruning needs once the manifest has gone. */
export type Mark = z.output<typeof Mark>;

/** Undefined unless a set owns this very object. */
export function markOf(object: KubeObject): Mark | undefined {
  const { labels, annotations } = object.metadata;
  try {
    const mark = Mark.parse(JSON.parse(annotations?.[markAnnotation] ?? ''));
    return mark.id === identityOf(object) && labels?.[setLabel] === digest(mark.set) ? mark : undefined;
  } catch {
    return undefined;
  }
}

/** The rules that have to outlast the manifest. */
export function deletionRules(rules: Rules | undefined): Pick<Mark, 'deletionGroup' | 'deletionStrategy' | 'keep'> {
  return {
    deletionGroup: rules?.deletionGroup,
    deletionStrategy: rules?.deletionStrategy,
    keep: rules?.keep || undefined,
  };
}

export function withMark<T extends KubeObject>(manifest: T, mark: Mark): T {
  const { metadata } = manifest;
  const { labels, annotations } = markFields(mark);
  return {
    ...manifest,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...labels },
      annotations: { ...metadata.annotations, ...annotations },
    },
  };
}

type Fields = Record<'labels' | 'annotations', Record<string, string | null>>;

/** Metadata for a merge patch that sets the mark, or takes it off. */
export function markFields(mark: Mark | undefined): Fields {
  return {
    labels: { [setLabel]: mark ? digest(mark.set) : null },
    annotations: { [markAnnotation]: mark ? canonicalJson(mark) : null },
  };
}

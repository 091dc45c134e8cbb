import { z } from 'zod';
import type { KubeObject } from '../types/object.js';
import { fieldOf, longestPath } from './field-path.js';

const Pointer = z
  .string()
  .max(longestPath)
  .regex(/^\/([^~]|~[01])*$/, 'expected a JSON pointer such as /data/a');

const PatchOperation = z.discriminatedUnion('op', [
  z.object({
    op: z.enum(['add', 'replace', 'test']),
    path: Pointer,
    value: z.unknown().refine((value) => value !== undefined, 'it is missing'),
  }),
  z.object({ op: z.enum(['move', 'copy']), path: Pointer, from: Pointer }),
  z.object({ op: z.literal('remove'), path: Pointer }),
]);
export type PatchOperation = z.output<typeof PatchOperation>;

const Body = z.object({
  patch: z.object({ apiVersion: z.string(), kind: z.string(), ops: z.array(PatchOperation).max(200).nullish() }),
});

/** What Eno's `Patch` asks of an object that the set does not own. */
export interface Patch {
  /** Only its type and name. */
  target: KubeObject;
  operations: PatchOperation[];
  deletes: boolean;
}

export function isPatch({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return kind === 'Patch' && apiVersion === 'eno.azure.io/v1';
}

/** The object in the cluster that a manifest is about. That is itself, unless it is a Patch that names a type. */
export function targetOf(object: KubeObject): KubeObject {
  if (!isPatch(object)) return object;
  const [apiVersion, kind] = ['apiVersion', 'kind'].map((field) => fieldOf(fieldOf(object, 'patch'), field));
  const { name, namespace } = object.metadata;
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') return object;
  return { apiVersion, kind, metadata: { name, namespace } };
}

/** Throws for one that cannot be carried out. */
export function readPatch(object: KubeObject): Patch {
  const { data, error } = Body.safeParse(object);
  if (error) throw new Error(`${z.core.toDotPath(error.issues[0]!.path)}: ${error.issues[0]!.message}`);
  const operations = data.patch.ops ?? [];
  return { target: targetOf(object), operations, deletes: operations.some(asksForDeletion) };
}

function asksForDeletion(operation: PatchOperation): boolean {
  const value = operation.op === 'add' || operation.op === 'replace' ? operation.value : undefined;
  return operation.path === '/metadata/deletionTimestamp' && typeof value === 'string' && value !== '';
}

import { awaitCache } from '../graph/gather.js';
import { observer, type TypedObserver } from '../graph/observer.js';
import type { Client } from '../kube/client.js';
import { ApiError } from '../kube/errors.js';
import { keyOf, type KubeObject } from '../types/object.js';
import { redactError } from './redaction.js';

/**
 * One request, as data. The object's `resourceVersion`, if it has one, is a precondition, so a write that was decided
 * from a stale cache changes nothing.
 */
export type Write = {
  readonly object: KubeObject;
  /** The user to impersonate. */
  readonly user?: string | undefined;
  /** Default: the client's. */
  readonly fieldManager?: string | undefined;
  /** Only asks whether the server would accept it. A refusal is then an answer, and is not logged as a failure. */
  readonly dryRun?: boolean | undefined;
  /** For `WriteStages`: a failure skips the writes of the same sequence in later stages. Writes that name none share one. */
  readonly sequence?: string | undefined;
} & (
  | { readonly verb: 'create' }
  | { readonly verb: 'update' }
  /** Server-side apply, forced unless `force` is false. */
  | { readonly verb: 'apply'; readonly force?: boolean }
  /** A merge patch. An object that has gone needs none. */
  | { readonly verb: 'patch'; readonly patch: { metadata?: object; [field: string]: unknown } }
  /** The object's UID is a precondition too. */
  | { readonly verb: 'delete'; readonly propagation?: 'Background' | 'Foreground' | 'Orphan' }
);

export type WriteResult =
  /** With the object as the server now has it, unless it has gone. */
  | { readonly type: 'written'; readonly object: KubeObject | undefined }
  /** The object has changed since the write was decided. Decide again. */
  | { readonly type: 'stale' }
  | { readonly type: 'failed'; readonly error: Error }
  /** It was not sent. */
  | { readonly type: 'skipped' };

/** An observer that takes the writes with one verb, and replies with each one's result. */
export function writeObserver<Verb extends Write['verb']>(
  client: Client,
  verb: Verb,
  send: (
    client: Client,
    write: Write & { verb: Verb },
    options: { signal: AbortSignal; dryRun: boolean | undefined; fieldManager: string | undefined },
  ) => Promise<KubeObject | undefined>,
): TypedObserver<Write> {
  const matches = (value: unknown): value is Write => (value as Partial<Write> | undefined)?.verb === verb;
  return observer<Write>(
    { name: verb, matches },
    async (write, context) => {
      const { object, user, dryRun, fieldManager } = write;
      const reply = (result: WriteResult): void => context.reply(result);
      try {
        const options = { signal: context.signal, dryRun, fieldManager };
        const written = await send(
          user === undefined ? client : client.as(user),
          write as Write & { verb: Verb },
          options,
        );
        const level = !dryRun && (verb === 'delete' || verb === 'create') ? 'info' : 'debug';
        context.log[level]({ object: `${object.kind} ${keyOf(object.metadata)}` }, `${verb} object`);
        reply({ type: 'written', object: written });
      } catch (error) {
        if (isStale(error, write)) {
          reply({ type: 'stale' });
          return awaitCache;
        }
        const refusal = error instanceof ApiError ? redactError(error, object) : error;
        if (!dryRun) throw refusal;
        reply({ type: 'failed', error: refusal as Error });
      }
    },
    verb,
  );
}

/** Only a precondition can be out of date. Any other refusal would come again, however often the write is decided. */
function isStale(error: unknown, { verb, object }: Write): boolean {
  const { resourceVersion, uid } = object.metadata;
  if (verb === 'create' || !(resourceVersion || uid)) return false;
  if (ApiError.is(error, 404)) return verb === 'update';
  if (!ApiError.is(error, 409) || error.reason !== 'Conflict') return false;
  return !error.details.causes?.some(({ reason }) => reason === 'FieldManagerConflict');
}

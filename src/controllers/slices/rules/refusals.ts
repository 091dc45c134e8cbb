import { ApiError } from '../../../index.js';
import type { Extra } from './merge.js';

/** A search for the live fields that make the server refuse a valid manifest. Each try is one update. */
export interface Search {
  /** The ids of the extras whose removal has ended some cause of the refusal. */
  readonly dropped: readonly string[];
  /** The ids of the extras still to try. The next try drops the first, along with `dropped`. */
  readonly suspects: readonly string[];
  /** How many causes the server gives with only `dropped` gone. */
  readonly causes: number;
}

const mostSuspects = 16;
const immutable = /immutable|cannot change roleRef|may not change once set|updates to statefulset spec/;

function causesOf(error: Error): { field?: string; message?: string }[] {
  return ApiError.is(error, 422) ? (error.details.causes ?? []) : [];
}

export function namesImmutableField(error: Error): boolean {
  return causesOf(error).some(({ message = '' }) => immutable.test(message));
}

/** Whether the fault may lie in what the apply was merged with. A policy that denies the request names no field. */
export function mayBeMergeConflict(error: Error): boolean {
  const unreadable = /typed live object|convert live object/.test(error.message);
  return unreadable || (causesOf(error).some(({ field }) => field) && !namesImmutableField(error));
}

/** Whether no retry is likely to help until the manifest or the object changes. */
export function isInvalid(error: Error): boolean {
  return ApiError.is(error, 400, 413, 422) || /typed patch/.test(error.message);
}

/**
 * Whether the refusal of a dry-run create means that the server would accept the object if the present one were gone.
 * The server checks quotas after all other admission, and the name last of all.
 */
export function failsOnlyBecauseItExists(error: Error): boolean {
  const quota = /exceeded quota: [^,]+, requested: count\/[^=,]+=1, used: [^=,]+=(\d+), limited: [^=,]+=(\d+)$/;
  const [, used, limit] = quota.exec(error.message) ?? [];
  return Number(used) <= Number(limit) || isAlreadyExists(error);
}

export function isAlreadyExists(error: Error): boolean {
  return error instanceof ApiError && error.reason === 'AlreadyExists';
}

/**
 * The suspects are the extras nearest to the fields that the server names. What a controller has added to an object of
 * Weir's is no suspect when Weir changes its manifest (`isUpgrade`), unless the server names that very field.
 */
export function startSearch(refusal: Error, extras: readonly Extra[], isUpgrade: boolean): Search {
  const named = causesOf(refusal).map(({ field = '' }) =>
    field
      .replace(/\[[^\]]*\]|^<nil>$/g, '')
      .split('.')
      .filter(Boolean),
  );
  const nearness = ({ fields }: Extra): number =>
    Math.max(
      0,
      ...named.map((path) => {
        const shared = path.findIndex((name, at) => name !== fields[at]);
        return shared < 0 ? path.length + 1 : shared;
      }),
    );
  const suspects = extras
    .filter((extra) => !['metadata', 'status'].includes(extra.fields[0]!) && nearness(extra) > 0)
    .filter(
      ({ controlled, fields }) => !isUpgrade || !controlled || named.some((path) => path.join() === fields.join()),
    )
    .sort((a, b) => nearness(b) - nearness(a) || Number(a.controlled) - Number(b.controlled))
    .map(({ id }) => id);
  // The first try drops nothing, so that no field goes unless it has to.
  return { dropped: [], suspects: ['', ...suspects.slice(0, mostSuspects)], causes: causesOf(refusal).length };
}

export function droppedInNextTry({ dropped, suspects }: Search): string[] {
  return [...dropped, suspects[0]!];
}

/** A suspect whose removal ended some of the causes stays out. Undefined when there is nothing more to try. */
export function afterRefusal(search: Search, refusal: Error): Search | undefined {
  const causes = causesOf(refusal).length;
  const suspects = search.suspects.slice(1);
  if (causes === 0 || suspects.length === 0) return undefined;
  return causes < search.causes ? { dropped: droppedInNextTry(search), suspects, causes } : { ...search, suspects };
}

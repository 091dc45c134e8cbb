import { isDeepStrictEqual } from 'node:util';
import { keyOf, step, type Subject } from '../../index.js';
import { readSet } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import type { AssembledSet, GatheredSet } from './set-run.js';
import { intentOf } from './slice-cache.js';

/** Reads the manifests of a head and its parts, unless they are as the last run had them. */
export function assembleSet(): Subject<GatheredSet, AssembledSet> {
  return step('assemble', (set: GatheredSet): AssembledSet => {
    const { head, parts, memory, now } = set;
    const intent = [intentOf(head), parts.map(({ metadata }) => [metadata.uid, metadata.generation])];
    if (memory && isDeepStrictEqual(intent, memory.revision.intent)) return { ...set, revision: memory.revision };

    const byKey = new Map(parts.map((part) => [keyOf(part.metadata), part]));
    const content = readSet(head, (key) => byKey.get(key));
    return { ...set, revision: { intent, content, seenAt: memory || readState(head).syncing ? now : undefined } };
  });
}

import { step, type Subject } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { listOf } from '../../olm/refusal.js';
import { headAnnotations } from '../../slices/names.js';
import { withConditions, type OperatorRun } from './rules/run.js';
import { raised } from './rules/status/conditions.js';

const known = new Set<string>([...Object.values(annotations), headAnnotations.paused]);

/**
 * Warns of unknown `weir.dev/` annotations, since a misspelt `weir.dev/window` would allow upgrades at any time.
 * It holds no upgrade, since a later release may know the name.
 */
export function noteUnknownAnnotations(): Subject<OperatorRun> {
  return step('note unknown annotations', (run: OperatorRun): OperatorRun => {
    const names = Object.keys(run.operator.subscription?.metadata.annotations ?? {});
    const unknown = names.filter((name) => name.startsWith('weir.dev/') && !known.has(name));
    const message = `Weir ignores ${listOf(unknown)}; correct the spelling, or remove the annotation.`;
    return withConditions(
      run,
      raised('UnknownAnnotation', unknown.length > 0 && { reason: 'UnknownAnnotation', message }),
    );
  });
}

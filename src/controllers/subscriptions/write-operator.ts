import { WriteStages } from '../../index.js';
import type { PlannedRun } from './rules/run.js';

/** Sends a run's writes to the observers. When one that names no sequence fails, no later stage is sent. */
export function writeOperator(): WriteStages<PlannedRun> {
  return new WriteStages<PlannedRun>('write operator', {
    interrupts: ({ sequence }, result) => result.type === 'failed' && sequence === undefined,
    keepReplies: false,
  });
}

import { step, type Hold, type Subject } from '../../../index.js';
import { clusterFor, isHop, withConditions, type Candidate, type OperatorRun } from '../rules/run.js';
import { raised } from '../rules/status/conditions.js';
import { configDigest, recordedFailures } from './history.js';
import { holdOnVersion, isReached } from './waves.js';

/** Holds each hop that the earlier waves have not proved. It stands ahead of `fetch bundle`, so a hop that waits costs nothing. */
export function waitForWave(): Subject<OperatorRun> {
  return step('wait for wave', (run: OperatorRun): OperatorRun => {
    if (!run.clusters.some(({ wave }) => wave)) return run;
    const config = configDigest(run.operator.subscription?.spec.config);
    const failed = new Set(recordedFailures(run).flatMap((each) => (each.config === config ? each.name : [])));
    const holds = new Map<string | undefined, Hold>();
    const candidates = run.candidates.map((candidate): Candidate => {
      const { name, wave, joinAt, installed } = clusterFor(run, candidate);
      if (!wave || !isHop(candidate) || candidate.downgrade || candidate.offer.record.name === joinAt?.name)
        return candidate;
      const to = candidate.offer.record;
      const hasFailed = failed.has(to.name) && !isReached(wave, to, installed?.release);
      const hold = hasFailed
        ? { reason: 'RolloutHalted', message: `The rollout is halted, since ${to.name} has failed before.` }
        : holdOnVersion(wave, to, installed?.release);
      if (hold && !holds.has(name)) holds.set(name, hold);
      return hold ? { ...candidate, hold } : candidate;
    });
    // The clusters are in the order of their waves, and the first that waits has the cause.
    const [first] = run.clusters.flatMap(
      ({ name, heldConfigs }) => holds.get(name) ?? heldConfigs?.find(({ hold }) => hold)?.hold ?? [],
    );
    return withConditions({ ...run, candidates }, raised('RolloutHeld', first));
  });
}

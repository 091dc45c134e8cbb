import { findCondition } from '../../../types/conditions.js';
import type { ManifestBundleStatus, ManifestStatus, WorkCondition } from '../../../types/manifest-bundle.js';
import { kindOf } from '../../../types/kind.js';
import type { KubeObject } from '../../../types/object.js';
import type { ResourceSlice } from '../../../types/resource-slice.js';
import type { Compiler } from '../../../slices/cel.js';
import { isKept } from '../../../slices/kept.js';
import { manifestAnnotations } from '../../../slices/names.js';
import { podFaultIn } from '../../../slices/pod-fault.js';
import { isPart, listedIn, partNamesOf, type ListedObject } from '../../../slices/set.js';
import { readState, summaryOf } from '../../../slices/state.js';
import { agentConditions } from '../../fleet/rules/envelope.js';
import { no, unknown, yes } from './conditions.js';
import { evaluateRule, feedbackOf } from './feedback.js';
import type { Work } from './local-slice.js';
import type { Kinds } from '../../fleet/kinds.js';
import { configFor, resourceIdOf } from './options.js';
import { readyCondition } from '../../fleet/rules/ready-rules.js';

export interface Observations {
  /** The slice itself, unless it is a part. */
  head: ResourceSlice | undefined;
  kinds: Kinds;
  /** By position, for the entries that `watchedIn` names. Undefined for an object that does not exist. */
  live: ReadonlyMap<number, KubeObject | undefined>;
  compile?: Compiler | undefined;
}

/** The entries whose status depends on more of their object than the slice's own status tells. */
export function watchedIn(slice: ResourceSlice, { configs }: Work, kinds: Kinds): ListedObject[] {
  if (!configs?.length) return [];
  return listedIn(slice).filter(
    ({ object }) => object && Object.values(configFor(resourceIdOf(object, kinds), configs)).some(Boolean),
  );
}

/** A local slice's status in OCM's terms. It holds no time of its own, so a restart of the agent changes no hash. */
export function workStatus(slice: ResourceSlice, work: Work, observations: Observations): ManifestBundleStatus {
  const { head } = observations;
  const since =
    findCondition(summaryOf(slice).conditions, 'Ready')?.lastTransitionTime ?? slice.metadata.creationTimestamp;
  const stamp = (condition: WorkCondition): WorkCondition => ({
    observedGeneration: work.version,
    lastTransitionTime: since,
    ...condition,
  });
  const ofBundle = (...conditions: (WorkCondition | false | undefined)[]): WorkCondition[] =>
    [
      ...conditions,
      work.set && yes(agentConditions.stored, 'SliceStored'),
      slice.metadata.deletionTimestamp && yes('Deleting', 'WorkDeleting'),
    ].flatMap((condition) => (condition ? stamp(condition) : []));

  if (work.refused) return { conditions: ofBundle(no('Applied', 'UnsupportedOption', work.refused)) };
  if (isPart(slice) && !(head && partNamesOf(head).includes(slice.metadata.name))) {
    return {
      conditions: ofBundle(
        yes('Applied', 'AwaitingHead', 'The part is stored, and is applied with the head that lists it'),
      ),
    };
  }
  const state = readState(head!);
  if (!isPart(slice) && !state.current) return { conditions: ofBundle() };

  const resources = listedIn(slice)
    .filter(({ tombstone }) => !tombstone)
    .map((entry) => manifestStatus(entry, work, observations));
  const stalled = work.set && !isPart(slice) && !state.applied;
  const podFault = work.set && !isPart(slice) && state.applied && podFaultIn(state.message);
  const wantsWatch = work.configs?.some(({ feedbackScrapeType }) => feedbackScrapeType === 'Watch');
  return {
    conditions: ofBundle(
      ...summarize(resources.flatMap(({ conditions }) => conditions)),
      stalled && no(agentConditions.synced, state.reason, state.message),
      podFault && yes(agentConditions.podFailed, podFault.reason, state.message),
      wantsWatch && no('FeedbackWatched', 'UnsupportedOption', 'This agent polls, whatever feedbackScrapeType says'),
    ),
    resourceStatus: resources.map(({ conditions, ...rest }) => ({ ...rest, conditions: conditions.map(stamp) })),
  };
}

function manifestStatus(
  { object, index, state }: ListedObject,
  work: Work,
  { kinds, live, compile }: Observations,
): ManifestStatus & { conditions: WorkCondition[] } {
  const id = object ? resourceIdOf(object, kinds) : { group: '', resource: '', namespace: '', name: '' };
  const { version = '', kind = '' } = object ? kindOf(object) : {};
  const conditions: WorkCondition[] = [];

  const { reconciled, reconciliationError: error, ready } = state;
  if (error !== undefined) conditions.push(no('Applied', 'AppliedManifestFailed', error));
  else conditions.push(reconciled ? yes('Applied', 'AppliedManifestComplete') : unknown('Applied', 'Pending'));
  const exists = live.has(index) ? live.get(index) !== undefined : reconciled || undefined;
  if (exists === undefined) conditions.push(unknown('Available', 'FetchingResourceFailed'));
  else conditions.push(exists ? yes('Available', 'ResourceAvailable') : no('Available', 'ResourceNotAvailable'));

  if (work.set) {
    conditions.push(
      ready ? { ...yes(readyCondition, 'Ready'), lastTransitionTime: ready } : no(readyCondition, 'NotReady'),
    );
  } else if (object && isKept(object) && !object.metadata.annotations?.[manifestAnnotations.keep]) {
    conditions.push(
      no('Deletable', 'UnsupportedOption', `This agent never deletes a ${kind}, whatever deleteOption says`),
    );
  }

  const current = live.get(index);
  const { feedbackRules, conditionRules = [] } = configFor(id, work.configs);
  const feedback = current && feedbackRules && feedbackOf(current, feedbackRules);
  if (feedback) conditions.push(feedback.synced);
  if (current && reconciled) conditions.push(...conditionRules.map((rule) => evaluateRule(current, rule, compile!)));
  const statusFeedback = feedback ? { values: feedback.values } : {};
  return { resourceMeta: { ordinal: index, version, kind, ...id }, statusFeedback, conditions };
}

/** A bundle's reasons for True, False and Unknown. */
const reasons: Record<string, string[]> = {
  Applied: ['AppliedManifestWorkComplete', 'AppliedManifestWorkFailed', 'Pending'],
  Available: ['ResourcesAvailable', 'ResourcesNotAvailable', 'ResourcesStatusUnknown'],
};
const statuses = ['True', 'False', 'Unknown'];

/** One condition for each type that its resources have: the worst of theirs, except that anything progressing counts. */
function summarize(conditions: readonly WorkCondition[]): WorkCondition[] {
  const types = new Set([...Object.keys(reasons), ...conditions.map(({ type }) => type)]);
  types.delete('StatusFeedbackSynced');
  return [...types].map((type) => {
    const seen = new Set(conditions.filter((condition) => condition.type === type).map(({ status }) => status));
    const status =
      [type === 'Progressing' ? 'True' : 'False', 'Unknown', 'False'].find((one) => seen.has(one)) ?? 'True';
    const reason = Object.hasOwn(reasons, type)
      ? reasons[type]![statuses.indexOf(status)]!
      : 'ConditionRulesAggregated';
    return { type, status, reason, message: '' };
  });
}

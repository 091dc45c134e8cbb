import { findCondition } from '../../types/conditions.js';
import type { ManifestBundleStatus, ManifestStatus, WorkCondition } from '../../types/manifest-bundle.js';
import { kindOf } from '../../types/kind.js';
import type { KubeObject } from '../../types/object.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { Compiler } from '../cel.js';
import { isKept } from '../deletion.js';
import { manifestAnnotations } from '../names.js';
import { isPart, listedIn, partNamesOf, type ListedObject } from '../set.js';
import { readState, summaryOf } from '../state.js';
import { agentConditions } from './envelope.js';
import { evaluateRule, feedbackOf, type Finding } from './feedback.js';
import type { Work } from './local-slice.js';
import { configFor, resourceIdOf, type PluralOf } from './options.js';
import { readyCondition } from './ready-rules.js';

export interface Observations {
  /** The slice itself, unless it is a part. */
  head: ResourceSlice | undefined;
  pluralOf: PluralOf;
  /** By position, for the entries that `watchedIn` names. Undefined for an object that does not exist. */
  live: ReadonlyMap<number, KubeObject | undefined>;
  compile?: Compiler | undefined;
}

/** The entries whose status depends on more of their object than the slice's own status tells. */
export function watchedIn(slice: ResourceSlice, { configs }: Work, pluralOf: PluralOf): ListedObject[] {
  if (!configs?.length) return [];
  return listedIn(slice).filter(
    ({ object }) => object && Object.values(configFor(resourceIdOf(object, pluralOf), configs)).some(Boolean),
  );
}

/** A local slice's status in OCM's terms. It holds no time of its own, so a restart of the agent changes no hash. */
export function workStatus(slice: ResourceSlice, work: Work, observations: Observations): ManifestBundleStatus {
  const { head } = observations;
  const since =
    findCondition(summaryOf(slice).conditions, 'Ready')?.lastTransitionTime ?? slice.metadata.creationTimestamp;
  const stamp = (finding: Finding & { lastTransitionTime?: string }): WorkCondition => ({
    observedGeneration: work.version,
    lastTransitionTime: since,
    ...finding,
  });
  const whole = (...findings: (Finding | false | undefined)[]): WorkCondition[] =>
    [
      ...findings,
      work.set && yes(agentConditions.stored, 'SliceStored'),
      slice.metadata.deletionTimestamp && yes('Deleting', 'WorkDeleting'),
    ].flatMap((finding) => (finding ? stamp(finding) : []));

  if (work.refused) return { conditions: whole(no('Applied', 'UnsupportedOption', work.refused)) };
  if (isPart(slice) && !(head && partNamesOf(head).includes(slice.metadata.name))) {
    return {
      conditions: whole(
        yes('Applied', 'AwaitingHead', 'The part is stored, and is applied with the head that lists it'),
      ),
    };
  }
  const state = readState(head!);
  if (!isPart(slice) && !state.current) return { conditions: whole() };

  const resources = listedIn(slice)
    .filter(({ tombstone }) => !tombstone)
    .map((entry) => describe(entry, work, observations));
  const stalled = work.set && !isPart(slice) && !state.applied;
  const wantsWatch = work.configs?.some(({ feedbackScrapeType }) => feedbackScrapeType === 'Watch');
  return {
    conditions: whole(
      ...summarise(resources.flatMap(({ findings }) => findings)),
      stalled && no(agentConditions.synced, state.reason, state.message),
      wantsWatch && no('FeedbackWatched', 'UnsupportedOption', 'This agent polls, whatever feedbackScrapeType says'),
    ),
    resourceStatus: resources.map(({ findings, ...rest }) => ({ ...rest, conditions: findings.map(stamp) })),
  };
}

type Described = Omit<ManifestStatus, 'conditions'> & { findings: (Finding & { lastTransitionTime?: string })[] };

function describe(
  { object, index, state }: ListedObject,
  work: Work,
  { pluralOf, live, compile }: Observations,
): Described {
  const id = object ? resourceIdOf(object, pluralOf) : { group: '', resource: '', namespace: '', name: '' };
  const { version = '', kind = '' } = object ? kindOf(object) : {};
  const described: Described = {
    resourceMeta: { ordinal: index, version, kind, ...id },
    statusFeedback: {},
    findings: [],
  };
  const { findings } = described;

  const { reconciled, reconciliationError: error, ready } = state;
  if (error !== undefined) findings.push(no('Applied', 'AppliedManifestFailed', error));
  else findings.push(reconciled ? yes('Applied', 'AppliedManifestComplete') : unknown('Applied', 'Pending'));
  const exists = live.has(index) ? live.get(index) !== undefined : reconciled || undefined;
  if (exists === undefined) findings.push(unknown('Available', 'FetchingResourceFailed'));
  else findings.push(exists ? yes('Available', 'ResourceAvailable') : no('Available', 'ResourceNotAvailable'));

  if (work.set) {
    findings.push(
      ready ? { ...yes(readyCondition, 'Ready'), lastTransitionTime: ready } : no(readyCondition, 'NotReady'),
    );
  } else if (object && isKept(object) && !object.metadata.annotations?.[manifestAnnotations.keep]) {
    findings.push(
      no('Deletable', 'UnsupportedOption', `This agent never deletes a ${kind}, whatever deleteOption says`),
    );
  }

  const current = live.get(index);
  const { feedbackRules, conditionRules = [] } = configFor(id, work.configs);
  if (current && feedbackRules) {
    const { values, synced } = feedbackOf(current, feedbackRules);
    described.statusFeedback = { values };
    findings.push(synced);
  }
  if (current && reconciled) findings.push(...conditionRules.map((rule) => evaluateRule(current, rule, compile!)));
  return described;
}

/** A bundle's reasons for True, False and Unknown. */
const reasons: Record<string, string[]> = {
  Applied: ['AppliedManifestWorkComplete', 'AppliedManifestWorkFailed', 'Pending'],
  Available: ['ResourcesAvailable', 'ResourcesNotAvailable', 'ResourcesStatusUnknown'],
};
const statuses = ['True', 'False', 'Unknown'];

/** One condition for each type that its resources have: the worst of theirs, except that anything progressing counts. */
function summarise(findings: readonly Finding[]): Finding[] {
  const types = new Set([...Object.keys(reasons), ...findings.map(({ type }) => type)]);
  types.delete('StatusFeedbackSynced');
  return [...types].map((type) => {
    const seen = new Set(findings.filter((finding) => finding.type === type).map(({ status }) => status));
    const status =
      [type === 'Progressing' ? 'True' : 'False', 'Unknown', 'False'].find((one) => seen.has(one)) ?? 'True';
    const reason = Object.hasOwn(reasons, type)
      ? reasons[type]![statuses.indexOf(status)]!
      : 'ConditionRulesAggregated';
    return { type, status, reason, message: '' };
  });
}

const finding =
  (status: string) =>
  (type: string, reason: string, message = ''): Finding => ({ type, status, reason, message });
const [yes, no, unknown] = [finding('True'), finding('False'), finding('Unknown')];

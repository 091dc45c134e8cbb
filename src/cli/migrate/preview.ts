import { isDeleted } from '../../controllers/subscriptions/rules/operator.js';
import { decideTakeover, type Takeover } from '../../controllers/subscriptions/takeover/decide.js';
import { annotations } from '../../olm/names.js';
import { listOf, orRefusal, Refusal } from '../../olm/refusal.js';
import { headAnnotations } from '../../slices/names.js';
import { isPaused } from '../../slices/set.js';
import type { Subscription } from '../../types/olm/index.js';
import { changesOf, type Changes } from './changes.js';
import type { SurveyedOperator } from './survey.js';
import { isForFleet, selectorOf } from '../../controllers/subscriptions/rules/placement.js';

/** What Weir would do with one operator once OLM has stopped. */
export interface Preview {
  readonly key: string;
  /** The ClusterServiceVersion that runs. */
  readonly running?: string | undefined;
  readonly outcome:
    'taken over' | 'left as it is' | 'left to its catalog' | 'installed from its catalog' | 'uninstalled';
  readonly changes?: Changes;
  /** Sentences on what would not carry over, and on what would happen next. */
  readonly notes: readonly string[];
}

/** Decides as the controller will, with its own functions. */
export function previewOf(operator: SurveyedOperator, now: number): Preview {
  const { key, install, subscription, scope } = operator;
  const takeover = decideTakeover(install, operator);
  const running = takeover.running?.metadata.name;
  const ends = (outcome: Preview['outcome'], ...notes: string[]): Preview => ({ key, running, outcome, notes });
  if (!subscription && install.csvs.length > 0 && install.csvs.every(isDeleted))
    return ends('uninstalled', 'Its ClusterServiceVersion is being deleted, and Weir finishes that.');
  if (isForFleet(subscription))
    return ends(
      'left as it is',
      `It has ${selectorOf(subscription) === undefined ? annotations.clusters : annotations.clusterSelector}, so Weir installs it there, and takes nothing over here.`,
    );
  if (subscription && isPaused(subscription))
    return ends('left as it is', `Weir waits until ${headAnnotations.paused} is removed from its Subscription.`);
  if (scope instanceof Refusal) return ends('left as it is', scope.message);
  if (!running && !subscription) return ends('left as it is', 'None of it runs, and it has no Subscription.');
  if (!running) return ends('installed from its catalog', ...notesOn(operator, takeover));

  const changes = takeover.refusal ?? orRefusal(() => changesOf(operator, takeover, now));
  if (!(changes instanceof Refusal)) return { ...ends('taken over', ...notesOn(operator, takeover)), changes };
  const unattended = 'keeps running, and nothing repairs it, upgrades it or renews its certificate.';
  // Any other fault is the bundle's own, so the catalog's copy has it too.
  if (subscription && takeover.catalogMayHelp && changes.reason === 'RequirementsNotMet') {
    const fallback = `If its catalog has this version, Weir installs that over it, which may restart it. If not, it ${unattended}`;
    return ends('left to its catalog', changes.message, fallback);
  }
  return ends('left as it is', changes.message, `It ${unattended}`);
}

const isManual = ({ spec }: Subscription): boolean => spec.installPlanApproval === 'Manual';

function* notesOn(
  { subscription, neighbours, scope }: SurveyedOperator,
  takeover: Takeover,
): Generator<string, void, void> {
  const { running, install } = takeover;
  if (!(scope instanceof Refusal) && scope.serviceAccount)
    yield `Weir writes it as the account ${scope.serviceAccount}, which needs more rights than under OLM. It waits until the account has them, and the Subscription names those that it lacks.`;
  if (running && running.status?.phase !== 'Succeeded' && install.csvs.length === 1)
    yield `It is ${running.status?.phase ?? 'not started'} under OLM: ${running.status?.message ?? 'no reason is given'}`;
  if (running && install.csvs.length > 1)
    yield `OLM is in the middle of upgrading it. Weir starts from ${running.metadata.name}, which its Deployments are at.`;
  if (!running && install.csvs.length > 0)
    yield `OLM began on ${listOf(install.csvs.map(({ metadata }) => metadata.name))}, and none of it runs. Weir removes OLM's roles, and any ClusterServiceVersion but that of the version that it installs.`;
  if (!subscription) return yield 'It has no Subscription, so it is repaired and never upgraded.';

  const { currentCSV } = subscription.status ?? {};
  if (isManual(subscription) && currentCSV && currentCSV !== running?.metadata.name)
    yield `OLM's InstallPlan for ${currentCSV} is dropped. Weir makes its own, which waits for approval.`;
  const manual = neighbours.find(isManual);
  if (manual && !isManual(subscription))
    yield `Under OLM the Manual Subscription ${manual.metadata.name} holds back its whole namespace. Weir upgrades this one unasked; to prevent that, make it Manual too.`;
}

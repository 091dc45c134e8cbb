import { decideTakeover, type Takeover } from '../../controllers/subscriptions/takeover/decide.js';
import { orRefusal, Refusal } from '../../olm/refusal.js';
import type { Subscription } from '../../types/olm/index.js';
import { changesOf, type Changes } from './changes.js';
import type { SurveyedOperator } from './survey.js';

/** What Weir would do with one operator once OLM has stopped. */
export interface Preview {
  readonly key: string;
  /** The ClusterServiceVersion that runs. */
  readonly running?: string | undefined;
  readonly outcome: 'taken over' | 'left as it is' | 'installed from its catalog';
  readonly changes?: Changes;
  /** Sentences on what would not carry over, and on what would happen next. */
  readonly notes: readonly string[];
}

/** Decides as the controller will, with its own functions. */
export function previewOf(operator: SurveyedOperator, now: number): Preview {
  const { key, install, subscription, scope } = operator;
  const takeover = decideTakeover(install, operator);
  const running = takeover.running?.metadata.name;
  const leave = (...notes: string[]): Preview => ({ key, running, outcome: 'left as it is', notes });
  if (scope instanceof Refusal) return leave(scope.message);
  if (!running && !subscription) return leave('None of it runs, and it has no Subscription.');
  if (!running) return { key, outcome: 'installed from its catalog', notes: [...notesOn(operator, takeover)] };

  const changes = takeover.refusal ?? orRefusal(() => changesOf(operator, takeover, now));
  if (!(changes instanceof Refusal))
    return { key, running, outcome: 'taken over', changes, notes: [...notesOn(operator, takeover)] };
  return leave(changes.message, 'It keeps running, and nothing repairs it, upgrades it or renews its certificate.');
}

const isManual = ({ spec }: Subscription): boolean => spec.installPlanApproval === 'Manual';

function* notesOn(
  { subscription, neighbours, scope }: SurveyedOperator,
  takeover: Takeover,
): Generator<string, void, void> {
  const { running, install } = takeover;
  if (!(scope instanceof Refusal) && scope.serviceAccount)
    yield `Weir writes it as the account ${scope.serviceAccount}, which needs more rights than under OLM. The Subscription will name any that it lacks.`;
  if (running && running.status?.phase !== 'Succeeded' && install.csvs.length === 1)
    yield `It is ${running.status?.phase ?? 'not started'} under OLM: ${running.status?.message ?? 'no reason is given'}`;
  if (running && install.csvs.length > 1)
    yield `OLM is in the middle of upgrading it. Weir starts from ${running.metadata.name}, which its Deployments are at.`;
  if (!subscription) return yield 'It has no Subscription, so it is repaired and never upgraded.';

  const { currentCSV } = subscription.status ?? {};
  if (isManual(subscription) && currentCSV && currentCSV !== running?.metadata.name)
    yield `OLM's InstallPlan for ${currentCSV} is dropped. Weir makes its own, which waits for approval.`;
  const manual = neighbours.find(isManual);
  if (manual && !isManual(subscription))
    yield `Under OLM the Manual Subscription ${manual.metadata.name} holds back its whole namespace. Weir upgrades this one unasked; to prevent that, make it Manual too.`;
}

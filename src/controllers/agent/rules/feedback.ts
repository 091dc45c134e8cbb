import type { ConditionRule, FeedbackRule, FeedbackValue, WorkCondition } from '../../../types/manifest-bundle.js';
import type { KubeObject } from '../../../types/object.js';
import type { Compiler } from '../../../slices/cel.js';
import { groupKindOf } from '../../../slices/identity.js';
import { no, yes } from './conditions.js';
import { compileJsonPath } from './json-path.js';

const conditionStatus = (type: string): string => `.status.conditions[?(@.type=="${type}")].status`;

const wellKnown: Record<string, Record<string, string>> = {
  'Deployment.apps': {
    ReadyReplicas: '.status.readyReplicas',
    Replicas: '.status.replicas',
    AvailableReplicas: '.status.availableReplicas',
  },
  'DaemonSet.apps': {
    NumberReady: '.status.numberReady',
    DesiredNumberScheduled: '.status.desiredNumberScheduled',
    NumberAvailable: '.status.numberAvailable',
  },
  'Job.batch': { JobComplete: conditionStatus('Complete'), JobSucceeded: '.status.succeeded' },
  Pod: { PodReady: conditionStatus('Ready'), PodPhase: '.status.phase' },
};

/** The values that feedback rules ask for, and the condition that says whether all could be read. */
export function feedbackOf(
  object: KubeObject,
  rules: readonly FeedbackRule[],
): { values: FeedbackValue[]; synced: WorkCondition } {
  const values: FeedbackValue[] = [];
  const faults: string[] = [];
  const attempt = (work: () => void): void => {
    try {
      work();
    } catch (error) {
      faults.push((error as Error).message);
    }
  };
  for (const rule of rules) {
    attempt(() => {
      for (const { name, path } of pathsOf(rule, object))
        attempt(() => values.push(...valueOf(name, compileJsonPath(path)(object))));
    });
  }
  const type = 'StatusFeedbackSynced';
  return {
    values,
    synced: faults.length > 0 ? no(type, 'StatusFeedbackSyncFailed', faults.join('; ')) : yes(type, type),
  };
}

function pathsOf({ type, jsonPaths = [] }: FeedbackRule, object: KubeObject): { name: string; path: string }[] {
  if (type === 'JSONPaths')
    return jsonPaths.filter(({ version }) => !version || version === object.apiVersion.split('/').at(-1));
  const paths = type === 'WellKnownStatus' ? wellKnown[groupKindOf(object)] : undefined;
  if (!paths)
    throw new Error(`there is no feedback of type ${JSON.stringify(type.slice(0, 60))} for ${groupKindOf(object)}`);
  return Object.entries(paths).map(([name, path]) => ({ name, path }));
}

function valueOf(name: string, found: unknown[]): FeedbackValue[] {
  const value = found.length > 1 ? found : found[0];
  if (value === undefined || value === null) return [];
  if (typeof value === 'string') return [{ name, fieldValue: { type: 'String', string: value } }];
  if (typeof value === 'boolean') return [{ name, fieldValue: { type: 'Boolean', boolean: value } }];
  // A larger integer has already been rounded.
  if (Number.isSafeInteger(value)) return [{ name, fieldValue: { type: 'Integer', integer: value as number } }];
  throw new Error(`the value of ${name} is not a string, a boolean or an integer below 2^53`);
}

/** `compile` reads the object as `object`. */
export function evaluateRule(object: KubeObject, rule: ConditionRule, compile: Compiler): WorkCondition {
  const { condition: type, celExpressions = [], message, messageExpression } = rule;
  try {
    const unmet = celExpressions.map((expression) => compile(expression)(object)).filter((result) => result !== true);
    if (unmet.length > 0 && unmet[0] !== false) throw new Error('an expression failed, or gave no boolean');
    const met = unmet.length === 0;
    const computed = messageExpression && compile(`[${met}].map(result,\n${messageExpression}\n)[0]`)(object);
    const text = (typeof computed === 'string' && computed) || message || `Manifest is ${met ? '' : 'not '}${type}`;
    return (met ? yes : no)(type, 'ConditionRuleEvaluated', text);
  } catch (error) {
    return no(type, 'ConditionRuleExpressionError', (error as Error).message);
  }
}

import { groupKindOf } from '../../../slices/identity.js';
import type { Entry } from '../../../slices/plan.js';
import { whyOcmCannotCheck } from './ocm-checks.js';

/** The condition in which an agent reports an object's readiness. */
export const readyCondition = 'Ready';

/**
 * On an object that has a readiness rule, under OCM's agent: the hash of its manifest. That agent may evaluate a new
 * version's rule before it has applied that version, and the object that is to be replaced must not pass.
 */
export const manifestHashAnnotation = 'weir.dev/manifest-hash';

/** A field of the object, or its default. */
function field(path: string, absent: string | number = 0): string {
  const steps = path.split('.');
  const present = steps.map((_, depth) => `has(object.${steps.slice(0, depth + 1).join('.')})`);
  return `(${present.join(' && ')} ? object.${path} : ${absent})`;
}

const condition = (test: string): string => `${field('status.conditions', '[]')}.exists(c, ${test})`;
const isConditionTrue = (type: string): string => condition(`c.type == '${type}' && c.status == 'True'`);
const atLeast = (wanted: string, ...counts: string[]): string[] =>
  counts.map((count) => `${field(`status.${count}`)} >= ${wanted}`);
const all = (tests: string[]): string => `(${tests.join(' && ')})`;

const replicas = field('spec.replicas', 1);
const partition = field('spec.updateStrategy.rollingUpdate.partition', -1);
const progress = (reason: string): string => `c.type == 'Progressing' && has(c.reason) && c.reason == '${reason}'`;

/** The rules of `unreadyByKind`, in CEL. A property test holds the two together. */
const byKind: Record<string, string[]> = {
  'Deployment.apps': [
    `!${condition(progress('ProgressDeadlineExceeded'))}`,
    `${field('status.replicas')} == ${replicas}`,
    ...atLeast(replicas, 'updatedReplicas', 'availableReplicas', 'readyReplicas'),
    `${field('spec.progressDeadlineSeconds', 2 ** 31 - 1)} >= ${2 ** 31 - 1} || ` +
      condition(`${progress('NewReplicaSetAvailable')} && c.status == 'True'`),
    isConditionTrue('Available'),
  ],
  'StatefulSet.apps': [
    `${field('spec.updateStrategy.type', "''")} == 'OnDelete' || ` +
      all([
        `${field('status.replicas')} == ${replicas}`,
        ...atLeast(replicas, 'readyReplicas'),
        `(${partition} >= 0 ? ${all(atLeast(`${replicas} - ${partition}`, 'updatedReplicas'))} : ${all([
          ...atLeast(replicas, 'currentReplicas'),
          `${field('status.currentRevision', "''")} == ${field('status.updateRevision', "''")}`,
        ])})`,
      ]),
  ],
  'DaemonSet.apps': [
    `${field('status.observedGeneration', -1)} >= 0`,
    ...atLeast(
      field('status.desiredNumberScheduled'),
      ...['currentNumberScheduled', 'updatedNumberScheduled', 'numberAvailable', 'numberReady'],
    ),
  ],
  'Job.batch': [isConditionTrue('Complete')],
  'CustomResourceDefinition.apiextensions.k8s.io': [
    `!${condition("c.type == 'NamesAccepted' && c.status == 'False'")}`,
    isConditionTrue('Established'),
  ],
};

const isCurrent = (least: string): string[] => [
  '!has(object.metadata.deletionTimestamp)',
  `[dyn(${field('status.observedGeneration', "''")})].all(seen, type(seen) != int || seen >= ${least})`,
];

const generation = field('metadata.generation');

/** As in `readinessOf`: with no status subresource, writing the status makes a new generation. */
const writesStatusWithSpec =
  `${field('metadata.managedFields', '[]')}.exists(m, !has(m.subresource) && has(m.fieldsV1) && ` +
  "'f:status' in m.fieldsV1 && 'f:observedGeneration' in m.fieldsV1['f:status'])";

/** Binds Eno's `self` to OCM's `object` without touching the text, which has been compiled alone and so is one expression. */
function fromCheck(expression: string): string {
  const met = "c.status == 'True' && c.type != '' && c.reason != ''";
  return `[object].map(self, dyn(\n${expression}\n)).all(result, type(result) == bool ? result : result.exists(c, ${met}))`;
}

/**
 * CEL over `object` that all holds exactly when the object would count as ready here. None: it is ready once applied.
 * A check that OCM's agent cannot compile never holds. `weir agent` reads the annotations, and not these.
 */
export function readyExpressions({ manifest, rules }: Pick<Entry, 'manifest' | 'rules'>): string[] {
  if (rules.disabled) return [];
  if (whyOcmCannotCheck(rules)) return ['false'];
  const checks = rules.checks.map(([, text]) => fromCheck(text));
  if (checks.length > 0) return [...isCurrent(`${generation} - (${writesStatusWithSpec} ? 1 : 0)`), ...checks];
  const kind = groupKindOf(manifest);
  return Object.hasOwn(byKind, kind) ? [...isCurrent(generation), ...byKind[kind]!] : [];
}

export function hasManifestHash(hash: string): string {
  return `object.metadata.annotations['${manifestHashAnnotation}'] == '${hash}'`;
}

import { idOf, type Want } from './ledger.js';
import { nameOf } from './operators.js';
import { isStuck, objectsIn, objectsOf, slicesFor, type WantedSet } from './sets.js';
import { namespaces, type Users } from './users.js';

// Each check returns its findings. They rest on the users' model and on what the servers hold, and on no code of Weir's.

const namedByUsers = [
  'ConfigMap',
  'Secret',
  'ServiceAccount',
  'Deployment',
  'ResourceSlice',
  'Subscription',
  'ClusterServiceVersion',
];
const namedByWeir = [
  'Role',
  'RoleBinding',
  'ClusterRole',
  'ClusterRoleBinding',
  'InstallPlan',
  'CustomResourceDefinition',
];

const conditionOf = (object, type) => object?.status?.conditions?.find((each) => each.type === type);
const annotationOf = ({ metadata }, name) => metadata.annotations?.[`weir.dev/${name}`];
const keyOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;

/** Where `actual` does not have what `wanted` has. */
function shortfalls(actual, wanted, path = ''): string[] {
  if (typeof wanted !== 'object')
    return actual === wanted ? [] : [`${path} is ${JSON.stringify(actual)}, not ${JSON.stringify(wanted)}`];
  if (Array.isArray(wanted) && actual?.length !== wanted.length)
    return [`${path} has ${actual?.length} items, not ${wanted.length}`];
  return Object.entries(wanted).flatMap(([key, value]) => shortfalls(actual?.[key], value, `${path}.${key}`));
}

function unmet(want: Want, live): string[] {
  if (!live) return [`${idOf(want)} is missing`];
  if (live.metadata.deletionTimestamp) return [`${idOf(want)} is being deleted`];
  const { apiVersion, ...fields } = want.object;
  return shortfalls(live, fields).map((line) => `${idOf(want)}: ${line}`);
}

/** Everything that must hold once Weir has come to rest. */
export async function mismatches(users: Users): Promise<string[]> {
  const lists = (['hub', 'east'] as const).flatMap((cluster) =>
    [...namedByUsers, ...namedByWeir]
      .filter((kind) => cluster === 'hub' || !['Subscription', 'ClusterServiceVersion', 'InstallPlan'].includes(kind))
      .map(async (kind) => (await users[cluster].list(kind)).map((object): Want => ({ cluster, object }))),
  );
  const live = (await Promise.all(lists)).flat();
  const byId = new Map(live.map((each) => [idOf(each), each.object]));
  const all = (cluster, kind) =>
    live.filter((each) => each.cluster === cluster && each.object.kind === kind).map(({ object }) => object);
  return [
    ...users.wants().flatMap((want) => unmet(want, byId.get(idOf(want)))),
    ...leftovers(users, live, all),
    ...users.sets.all.flatMap((set) => setFaults(set, (object) => byId.get(idOf({ cluster: 'hub', object })))),
    ...operatorFaults(users, all),
  ];
}

function leftovers(users: Users, live: Want[], all): string[] {
  const wanted = new Set(users.wants().map(idOf));
  const operators = users.operators.all.map(nameOf);
  const isLeft = ({ cluster, object }: Want) => {
    const { kind, metadata } = object;
    if (annotationOf(object, 'operator') && ['ResourceSlice', 'InstallPlan'].includes(kind) && cluster === 'hub') {
      return !operators.includes(annotationOf(object, 'operator'));
    }
    if (
      namedByUsers.includes(kind) &&
      namespaces.includes(metadata.namespace) &&
      !wanted.has(idOf({ cluster, object }))
    )
      return true;
    const mark = annotationOf(object, 'applied');
    return mark && !all(cluster, 'ResourceSlice').some((slice) => keyOf(slice) === JSON.parse(mark).set);
  };
  const sent = all('hub', 'ResourceSlice').filter((slice) => annotationOf(slice, 'cluster')).length;
  const kept = all('east', 'ResourceSlice').length;
  return [
    ...live.filter(isLeft).map((each) => `${idOf(each)} is left over`),
    ...(kept === sent ? [] : [`the agent keeps ${kept} slices, and the hub has ${sent} for it`]),
  ];
}

function setFaults(set: WantedSet, stored): string[] {
  const slices = slicesFor(set);
  const entries = slices.flatMap((slice) =>
    objectsIn(slice).flatMap((object, index) => {
      const { reconciled, ready, reconciliationError } = stored(slice)?.status?.resources?.[index] ?? {};
      const isTrue = reconciled && !reconciliationError && Boolean(ready) === !isStuck(object);
      return isTrue
        ? []
        : [
            `${slice.metadata.name} says of ${object.metadata.name}: ${JSON.stringify({ reconciled, ready, reconciliationError })}`,
          ];
    }),
  );
  const ready = !objectsOf(set).some(({ object }) => isStuck(object));
  return [...entries, ...headFaults(stored(slices.at(-1)), ready)];
}

function headFaults(head, ready: boolean): string[] {
  if (!head) return [];
  const { name, generation } = head.metadata;
  return Object.entries({ Ready: ready ? 'True' : 'False', Syncing: 'False' }).flatMap(([type, status]) => {
    const condition = conditionOf(head, type);
    const isTrue = condition?.status === status && condition.observedGeneration === generation;
    return isTrue
      ? []
      : [`${name} should say ${type}=${status} for generation ${generation}, and says ${JSON.stringify(condition)}`];
  });
}

function operatorFaults({ operators }: Users, all): string[] {
  const of = (kind, operator) => all('hub', kind).filter((each) => annotationOf(each, 'operator') === nameOf(operator));
  const own = operators.all.flatMap((operator) => {
    const heads = of('ResourceSlice', operator);
    const where = heads.map((head) => annotationOf(head, 'cluster') ?? 'hub').join();
    const subscription = all('hub', 'Subscription').find((each) => keyOf(each) === nameOf(operator));
    return [
      ...(where === operator.cluster
        ? []
        : [`${nameOf(operator)} has sets for [${where}], not for ${operator.cluster} alone`]),
      ...heads.flatMap((head) => headFaults(head, true)),
      ...of('InstallPlan', operator)
        .filter(({ status }) => status?.phase !== 'Complete')
        .map((plan) => `the plan ${keyOf(plan)} for ${plan.spec.clusterServiceVersionNames} is ${plan.status?.phase}`),
      ...(subscription?.status?.conditions ?? [])
        .filter(({ status }) => status === 'True')
        .map((condition) => `${nameOf(operator)} says ${JSON.stringify(condition)}`),
    ];
  });
  const roles = ['hub', 'east'].flatMap((cluster) =>
    ['Role', 'RoleBinding'].flatMap((kind) => {
      const found = all(cluster, kind)
        .filter(({ metadata }) => namespaces.includes(metadata.namespace))
        .map(({ metadata }) => metadata.namespace);
      // Each has one for its permissions, and on the hub another for its OperatorCondition.
      const wanted = operators.all
        .filter((operator) => operator.cluster === cluster)
        .flatMap(({ namespace }) => (cluster === 'hub' ? [namespace, namespace] : [namespace]));
      return `${found.sort()}` === `${wanted.sort()}`
        ? []
        : [`${cluster} has a ${kind} in [${found}], not in [${wanted}]`];
    }),
  );
  return [...own, ...roles];
}

/** Holds at every moment between two of the users' actions: a set that says it is ready has its objects. */
export async function falseClaims(users: Users, set: WantedSet): Promise<string[]> {
  const head = await users.hub.get(slicesFor(set).at(-1));
  const { status, observedGeneration } = conditionOf(head, 'Ready') ?? {};
  if (status !== 'True' || observedGeneration !== head.metadata.generation) return [];
  const sure = objectsOf(set).filter(
    (want) => !users.sets.tampered.has(idOf(want)) && !users.ledger.doubted.has(idOf(want)),
  );
  const check = async (want: Want) =>
    isStuck(want.object) ? [`${idOf(want)} never rolls out`] : unmet(want, await users[want.cluster].get(want.object));
  return (await Promise.all(sure.map(check))).flat().map((line) => `${set.name} says that it is ready, but ${line}`);
}

import { causeOf, healths, type Health, type ObjectHealth } from '../../types/health.js';
import { briefMessage } from './history.js';
import type { Branch, Choice, Rollout, Row, Rows, State } from './protocol.js';

// From trees of objects to what the page lists. Only the rows that are shown are built, so a large tree costs one walk.

/** An object with the way to it, from the top. */
export interface Placed {
  readonly object: ObjectHealth;
  readonly parent?: Placed | undefined;
  /** The cluster of the fleet that it is on. A set with a `cluster` is itself on the hub, and its objects are on that one. */
  readonly on?: string | undefined;
}

const usualRows = 100;
const mostRows = 2000;
const mostNestedRows = 10;

export function idOf({
  object,
  on,
}: Pick<Placed, 'on'> & { object: Pick<ObjectHealth, 'kind' | 'namespace' | 'name' | 'standsFor'> }): string {
  const { kind, name } = object.standsFor ?? object;
  return `${kind}/${object.namespace ?? ''}/${name}${on ? `@${on}` : ''}`;
}

const rankOf = ({ health }: ObjectHealth): number => healths.indexOf(health);

/** Two sets may list one object. It has one row, which shows the worse of the two. */
const worseOf = (first: Placed | undefined, other: Placed): Placed =>
  first && rankOf(first.object) <= rankOf(other.object) ? first : other;

/** One row for each object that several sources speak of. One that knows nothing of it has no say. */
export function merged(lists: readonly (readonly ObjectHealth[])[]): readonly ObjectHealth[] {
  if (lists.filter(({ length }) => length > 0).length < 2) return lists.flat();
  const byId = new Map<string, ObjectHealth>();
  for (const object of lists.flat()) {
    const first = byId.get(idOf({ object }));
    const isWorse = first && object.health !== 'Unknown' && rankOf(object) < rankOf(first);
    const messages = isWorse ? [...object.messages, ...first.messages] : [];
    byId.set(
      idOf({ object }),
      isWorse ? { ...first, health: object.health, state: object.state, messages } : (first ?? object),
    );
  }
  return [...byId.values()];
}

function childrenOf(parent: Placed): Placed[] {
  const on = parent.object.cluster ?? parent.on;
  return parent.object.children.map((object) => ({ object, parent, on }));
}

/** Breadth first, so that an object which is at the top and also below another is met at the top. */
function* everyObject(top: readonly ObjectHealth[]): Iterable<Placed> {
  for (let level: Placed[] = top.map((object) => ({ object })); level.length > 0; level = level.flatMap(childrenOf))
    yield* level;
}

export function findObject(top: readonly ObjectHealth[], isIt: (placed: Placed) => boolean): Placed | undefined {
  let found: Placed | undefined;
  for (const placed of everyObject(top)) if (!placed.object.standsFor && isIt(placed)) found = worseOf(found, placed);
  return found;
}

export function rowOf(placed: Placed): Row {
  const { kind, name, namespace, cluster, version, lastHeard, health, state } = placed.object;
  const cause = causeOf(placed.object);
  return {
    id: idOf(placed),
    on: placed.on,
    kind,
    name,
    namespace,
    cluster,
    version,
    lastHeard,
    health,
    state,
    cause: cause && briefMessage(cause),
  };
}

export function limitOf({ limit }: Choice): number {
  return Math.min(Number(limit) >= 1 ? Number(limit) : usualRows, mostRows);
}

const compare = (a = '', b = ''): number => Number(a > b) - Number(a < b);

function firstOf<R>(all: readonly Placed[], limit: number, toRow: (placed: Placed) => R): Rows<R> {
  const worstFirst = all.toSorted(
    ({ object: a }, { object: b }) =>
      rankOf(a) - rankOf(b) || compare(a.namespace, b.namespace) || compare(a.name, b.name),
  );
  return { rows: worstFirst.slice(0, limit).map(toRow), total: all.length };
}

/** A search finds a health by the page's word for it too. */
const healthWords: Partial<Record<Health, string>> = { Failed: 'failed failing', Progressing: 'progressing not ready' };

const mentions = ({ object, on }: Placed, words: readonly string[]): boolean => {
  const text =
    `${object.kind} ${object.namespace ?? ''}/${object.name} ${object.cluster ?? on ?? ''} ${object.version ?? ''} ${object.state} ${healthWords[object.health] ?? object.health}`.toLowerCase();
  return words.every((word) => text.includes(word));
};

const wordsOf = ({ search = '' }: Choice): string[] => search.toLowerCase().match(/\S+/g) ?? [];

/** With a search or a kind, it looks at every depth. Otherwise it lists the top, so that one fault is one row. */
export function listObjects(top: readonly ObjectHealth[], choice: Choice): State['objects'] {
  const { health, kind } = choice;
  const words = wordsOf(choice);
  const [kinds, found] = [new Set<string>(), new Map<string, Placed>()];
  for (const placed of everyObject(top)) {
    const { object, parent } = placed;
    kinds.add(object.kind);
    const isListed =
      (!parent || kind || words.length > 0) && (!kind || object.kind === kind) && (!health || object.health === health);
    if (!isListed || (words.length > 0 && !mentions(placed, words))) continue;
    const id = idOf(placed);
    found.set(id, worseOf(found.get(id), placed));
  }
  return { ...firstOf([...found.values()], limitOf(choice), rowOf), kinds: [...kinds].sort() };
}

export function countsOf(top: readonly ObjectHealth[]): Record<Health, number> {
  const counts = { Failed: 0, Paused: 0, Progressing: 0, Unknown: 0, Ready: 0 };
  for (const { health } of top) counts[health]++;
  return counts;
}

const isTroubled = ({ object: { health } }: Placed): boolean => health !== 'Ready' && health !== 'Unknown';

/** An object with its children. Below those, it goes on only into what is in trouble. */
export function branchOf(placed: Placed, limit: number, isShown: (child: Placed) => boolean = () => true): Branch {
  const below = (child: Placed): Branch => branchOf(child, isTroubled(child) ? mostNestedRows : 0, isTroubled);
  const children =
    limit > 0
      ? firstOf(childrenOf(placed).filter(isShown), limit, below)
      : { rows: [], total: placed.object.children.length };
  return { ...rowOf(placed), messages: placed.object.messages.slice(0, usualRows), children };
}

export function fleetOf(
  top: readonly ObjectHealth[],
  clusters: readonly ObjectHealth[],
  choice: Choice,
): State['fleet'] {
  const [words, limit] = [wordsOf(choice), choice.view === 'fleet' ? limitOf(choice) : 0];
  const matching = (objects: readonly ObjectHealth[]): Placed[] =>
    (limit > 0 ? objects : [])
      .map((object) => ({ object }))
      .filter((placed) => !choice.health || placed.object.health === choice.health)
      .filter((placed) => [placed, ...childrenOf(placed)].some((each) => mentions(each, words)));
  const spread = top.filter(({ children }) => children.some(({ cluster, version }) => cluster && version));
  const withSets = (placed: Placed): Branch => ({
    ...branchOf(placed, 0),
    children: firstOf(childrenOf(placed), usualRows, (set) => branchOf(set, 0)),
  });
  return {
    clusters: firstOf(matching(clusters), limit, withSets),
    rollouts: firstOf(matching(spread), limit, rolloutOf),
    silent: clusters.filter(({ state }) => state === 'Silent').length,
  };
}

function rolloutOf(placed: Placed): Rollout {
  const versions = new Map<string, Rollout['versions'][number]>();
  for (const { version, health } of placed.object.children) {
    if (!version) continue;
    const { clusters = 0, ready = 0 } = versions.get(version) ?? {};
    versions.set(version, { version, clusters: clusters + 1, ready: ready + Number(health === 'Ready') });
  }
  const newestFirst = [...versions.values()].sort((a, b) =>
    b.version.localeCompare(a.version, 'en', { numeric: true }),
  );
  return { ...rowOf(placed), messages: placed.object.messages, versions: newestFirst };
}

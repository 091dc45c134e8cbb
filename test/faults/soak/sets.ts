import { slicesOf } from '../sets.js';
import type { Dice } from './dice.js';
import { idOf, type ClusterName, type Want } from './ledger.js';
import type { Users } from './users.js';

export const setsNamespace = 'sets';

/** A Deployment of this image never rolls out. */
const stuckImage = 'example.com/stuck';

interface Item {
  kind: string;
  name: string;
  value: string;
}

export interface WantedSet {
  name: string;
  cluster: ClusterName;
  /** One for each slice. The last is the head's. */
  chunks: Item[][];
  /** Goes into every part, so that no part comes back while Weir may be removing it. */
  revision: number;
}

function manifestOf({ kind, name, value }: Item) {
  const metadata = { namespace: setsNamespace, name };
  if (kind === 'ConfigMap') return { apiVersion: 'v1', kind, metadata, data: { value } };
  if (kind === 'Secret') return { apiVersion: 'v1', kind, metadata, data: { value: btoa(value) } };
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: value }] } };
  return { apiVersion: 'apps/v1', kind, metadata, spec: { selector: { matchLabels: labels }, template } };
}

export const isStuck = ({ kind, spec }) =>
  kind === 'Deployment' && spec.template.spec.containers[0].image === stuckImage;

export function slicesFor({ name, cluster, chunks, revision }: WantedSet) {
  const stamp = (index) => manifestOf({ kind: 'ConfigMap', name: `${name}-slice-${index}`, value: `${revision}` });
  const objects = chunks.map((items, index) => [stamp(index), ...items.map(manifestOf)]);
  return slicesOf(setsNamespace, name, objects, cluster === 'hub' ? undefined : cluster);
}

export const objectsIn = (slice) => slice.spec.resources.map(({ manifest }) => JSON.parse(manifest));
export const objectsOf = (set: WantedSet): Want[] =>
  slicesFor(set)
    .flatMap(objectsIn)
    .map((object) => ({ cluster: set.cluster, object }));

/** What people do with sets. Each action changes the model first and the cluster second, and returns what it did. */
export class Sets {
  readonly all: WantedSet[] = [];
  /** Objects that someone has changed behind Weir's back. */
  readonly tampered = new Set<string>();
  readonly #dropped: Item[] = [];
  #serial = 0;

  constructor(
    private readonly users: Users,
    private readonly dice: Dice,
  ) {}

  wants(): Want[] {
    const slices = this.all.flatMap(slicesFor).map((object): Want => ({ cluster: 'hub', object }));
    return [...slices, ...this.all.flatMap(objectsOf)];
  }

  async create(cluster: ClusterName = this.dice.chance(0.4) ? 'east' : 'hub') {
    if (this.all.length >= 8) return;
    const chunk = () => Array.from({ length: this.dice.between(1, 4) }, () => this.#newItem());
    const set = {
      name: `set-${++this.#serial}`,
      cluster,
      chunks: Array.from({ length: this.dice.between(1, 3) }, chunk),
      revision: 0,
    };
    this.all.push(set);
    await this.#put(set);
    return `create ${set.name} on ${cluster}, in ${set.chunks.length} slices`;
  }

  async delete(set = this.dice.pick(this.all)) {
    if (!set) return;
    this.all.splice(this.all.indexOf(set), 1);
    this.users.record();
    await this.users.hub.delete(slicesFor(set).at(-1));
    return `delete ${set.name}`;
  }

  /** Changes, adds and drops objects, and deals them out anew between the slices. */
  async edit() {
    const { dice } = this;
    const set = dice.pick(this.all);
    if (!set) return;
    const [kept, dropped] = [[], []];
    for (const item of set.chunks.flat()) (dice.chance(0.2) ? dropped : kept).push(item);
    for (const item of kept) if (!this.#isShared(item) && dice.chance(0.4)) item.value = this.#valueFor(item.kind);
    const added = Array.from(
      { length: dice.between(0, 2) },
      () => (dice.chance(0.3) && this.#dropped.pop()) || this.#newItem(),
    );
    this.#dropped.push(...dropped.filter((item) => !this.#isShared(item)));
    set.chunks = Array.from({ length: dice.between(1, 3) }, () => []);
    for (const item of [...kept, ...added]) dice.pick(set.chunks).push(item);
    await this.#put(set);
    return `edit ${set.name}: add [${added.map(({ name }) => name)}], drop [${dropped.map(({ name }) => name)}], ${set.chunks.length} slices`;
  }

  /** Only between local sets: two remote sets reach their cluster in any order. */
  async share({ move = false } = {}) {
    const [from, to] = this.dice.shuffled(this.all.filter(({ cluster }) => cluster === 'hub'));
    const item = to && this.dice.pick(from.chunks.flat().filter((each) => !to.chunks.flat().includes(each)));
    if (!item) return;
    this.dice.pick(to.chunks).push(item);
    await this.#put(to);
    if (!move) return `share ${item.name} of ${from.name} with ${to.name}`;
    from.chunks = from.chunks.map((items) => items.filter((each) => each !== item));
    await this.#put(from);
    return `move ${item.name} from ${from.name} to ${to.name}`;
  }

  async relocate() {
    const set = this.dice.pick(this.all);
    if (!set) return;
    set.chunks = set.chunks.map((items) => items.filter((item) => !this.#isShared(item)));
    set.cluster = set.cluster === 'hub' ? 'east' : 'hub';
    await this.#put(set);
    return `send ${set.name} to ${set.cluster}`;
  }

  async tamper() {
    const want = this.dice.pick(this.all.flatMap(objectsOf));
    if (!want) return;
    this.tampered.add(idOf(want));
    const deletes = want.object.kind === 'Deployment' || this.dice.chance(0.5);
    const api = this.users[want.cluster];
    await (deletes ? api.delete(want.object) : api.patch(want.object, { data: { value: btoa('tampered') } }));
    return `${deletes ? 'delete' : 'edit'} ${idOf(want)} by hand`;
  }

  async #put(set: WantedSet) {
    set.revision++;
    this.users.record();
    for (const slice of slicesFor(set)) await this.users.hub.apply(slice);
  }

  #isShared(item: Item) {
    return this.all.filter(({ chunks }) => chunks.flat().includes(item)).length > 1;
  }

  #newItem(): Item {
    const kind = this.dice.pick(['ConfigMap', 'ConfigMap', 'Secret', 'Deployment']);
    return { kind, name: `item-${++this.#serial}`, value: this.#valueFor(kind) };
  }

  #valueFor(kind: string) {
    return kind === 'Deployment' && this.dice.chance(0.15) ? stuckImage : `example.com/value-${++this.#serial}`;
  }
}

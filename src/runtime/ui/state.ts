import type { Graph } from '../../graph/index.js';
import { systemScheduler } from '../../graph/time.js';
import type { Client } from '../../kube/client.js';
import type { ObjectHealth } from '../../types/health.js';
import { keyOf } from '../../types/object.js';
import type { HealthSource } from '../health-source.js';
import { Deletions } from './deletions.js';
import { Freshness } from './freshness.js';
import { Inspector } from './inspector.js';
import type { Choice, Picked, Row, State } from './protocol.js';
import { queueHealth } from './queue-health.js';
import {
  branchOf,
  countsOf,
  findObject,
  fleetOf,
  idOf,
  limitOf,
  listObjects,
  merged,
  rowOf,
  type Placed,
} from './rows.js';
import { toSvg } from './svg.js';

/** What the page shows of a manager, besides its graph. */
export interface PageHost {
  readonly client?: Client;
  readonly leading?: boolean;
  readonly healthSources?: readonly HealthSource[];
  readonly showMessages?: boolean;
}

/** Answers the page's one question. History begins when this is made, so make it before the graph starts. */
export class PageState {
  readonly #inspector: Inspector;
  readonly #deletions: Deletions;
  readonly #freshness: Freshness | undefined;

  constructor(
    private readonly graph: Graph,
    private readonly host: PageHost,
  ) {
    this.#inspector = new Inspector(graph);
    this.#deletions = new Deletions(graph, host.client);
    this.#freshness = host.client && new Freshness(graph, host.client);
  }

  read(choice: Choice & { picture?: string }): State {
    const { healthSources = [], leading = true, showMessages = false } = this.host;
    const unclaimed = this.#inspector.queues.filter((id) => !healthSources.some(({ queues }) => queues.includes(id)));
    const sources = [...healthSources, queueHealth(this.#inspector, unclaimed, showMessages)];
    const top = merged(sources.map((source) => source.objects()));
    const clusters = sources.map((source) => source.clusters?.()).find(Boolean);
    const { view, queue, key, search = '' } = choice;
    return {
      now: systemScheduler.now(),
      date: Date.now(),
      leading,
      stale: this.#freshness?.check(),
      waitingFor: this.graph.waitingFor().map(({ name, problem }) => ({ name, problem })),
      objects: listObjects(top, choice),
      counts: countsOf(top),
      picked: this.#picked([...top, ...(clusters ?? [])], sources, choice),
      fleet: clusters && fleetOf(top, clusters, choice),
      ...this.#wiring(choice),
      listing: view === 'graph' || !view ? this.#inspector.list(search, view && queue) : undefined,
      explanation: queue === undefined || key === undefined ? undefined : this.#inspector.explain(queue, key),
    };
  }

  close(): void {
    for (const each of [this.#inspector, this.#deletions, this.#freshness]) each?.close();
  }

  /** The picture is of one queue's part of the graph, or of all of it. It is sent only when the page asks for it. */
  #wiring({
    queue = '',
    picture,
  }: Choice & { picture?: string }): Pick<State, 'vertices' | 'edges' | 'shown' | 'picture'> {
    const description = this.graph.describe();
    const around = this.#inspector.around(queue);
    const isShown = (id: string): boolean => around?.has(id) ?? true;
    const vertices = description.vertices.filter(({ id }) => isShown(id));
    const edges = description.edges.filter(({ from, to }) => isShown(from) && isShown(to));
    return {
      ...description,
      shown: vertices.map(({ id }) => id),
      picture: picture === undefined ? undefined : toSvg({ vertices, edges }),
    };
  }

  /** A link names an object by its id, or by a queue and a key. */
  #picked(top: readonly ObjectHealth[], sources: readonly HealthSource[], choice: Choice): Picked | undefined {
    const { object: id, queue, key } = choice;
    if (choice.view === 'graph' || (id === undefined && key === undefined)) return undefined;
    const keysOf = ({ object, on }: Placed): { queue: string; key: string }[] =>
      on ? [] : sources.flatMap((source) => source.keysOf(object));
    const found = findObject(top, (placed) =>
      id === undefined
        ? keysOf(placed).some((each) => each.queue === queue && each.key === key)
        : id.includes(placed.object.name) && idOf(placed) === id,
    );
    if (!found) return this.#absent(id, choice);

    const way: Placed[] = [];
    for (let at: Placed | undefined = found; at; at = at.parent) way.unshift(at);
    // An applied object has no runs of its own. Those of its set wrote it.
    const keys = way.map(keysOf).findLast((each) => each.length > 0) ?? [];
    const why = keys.flatMap((each) => this.#inspector.explain(each.queue, each.key) ?? []);
    return { type: 'found', object: branchOf(found, limitOf(choice)), above: way.slice(0, -1).map<Row>(rowOf), why };
  }

  #absent(id: string | undefined, { queue = '', key = '' }: Choice): Picked {
    const inspector = this.#inspector;
    const hasGone = (queue: string, key: string): boolean =>
      Boolean(inspector.lastRun(queue, key)) && inspector.isGone(queue, key);
    const otherwise = this.graph.waitingFor().length > 0 ? 'not known yet' : 'not found';
    if (id === undefined) {
      const why = inspector.lastRun(queue, key) ? [inspector.explain(queue, key)!] : [];
      const isGone = why.length > 0 && (hasGone(queue, key) || this.#deletions.has(key));
      return { type: isGone ? 'gone' : why.length > 0 ? 'key' : otherwise, id: key, why };
    }
    const [kind, namespace, ...name] = id.split('/');
    const ofItsKind = inspector.queues.filter((each) => (inspector.storeOf(each)?.name ?? each) === kind);
    const isGone =
      this.#deletions.has(id) || ofItsKind.some((each) => hasGone(each, keyOf({ namespace, name: name.join('/') })));
    return { type: isGone ? 'gone' : otherwise, id, why: [] };
  }
}

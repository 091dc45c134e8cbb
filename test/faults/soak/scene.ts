import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { eventually } from '../../support/index.js';
import { slicesOf } from '../sets.js';
import type { Api } from './api.js';
import type { Dice } from './dice.js';
import { Ledger, type ClusterName } from './ledger.js';
import type { World } from './world.js';

/** One of a user's worst days, from the first install to the last delete. It throws if Weir does the wrong thing. */
export interface Incident {
  /** Its objects are on one of these, by a throw of the dice. */
  clusters: ClusterName[];
  play(scene: Scene): Promise<void>;
}

interface SceneOptions {
  world: Pick<World, 'hub' | 'east' | 'outages'>;
  dice: Dice;
  note: (line: string) => void;
  namespace: string;
  /** Says that the incident is set up, and resolves when it is to go on. */
  awaitFaults: () => Promise<unknown>;
  /** For each wait, in milliseconds. */
  timeout: number;
}

/** What one playing of an incident works with: a new namespace, and one set in it. */
export class Scene {
  readonly namespace: string;
  readonly dice: Dice;
  readonly hub: Api;
  /** The cluster that the set is applied on. */
  readonly target: Api;
  readonly #ledger = new Ledger();

  private constructor(
    private readonly options: SceneOptions,
    private readonly cluster: ClusterName,
  ) {
    ({ namespace: this.namespace, dice: this.dice } = options);
    [this.hub, this.target] = [options.world.hub.api, options.world[cluster].api];
  }

  static async play(incident: Incident, options: SceneOptions, cluster = options.dice.pick(incident.clusters)) {
    const scene = new Scene(options, cluster);
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: scene.namespace } };
    try {
      for (const api of [scene.hub, scene.target]) await api.apply(namespace);
      await incident.play(scene);
      scene.#assertNoWrongDelete();
      scene.note('is over');
    } catch (error) {
      scene.note(`FAILED: ${error.message}`);
      throw new Error(`In ${scene.namespace}, on ${scene.cluster}: ${error.message}`, { cause: error });
    }
  }

  note(line: string) {
    this.options.note(`${this.namespace} on ${this.cluster} ${line}`);
  }

  /** The same manifest, in this scene's namespace. */
  here<T extends { metadata: object }>(object: T) {
    return { ...object, metadata: { ...object.metadata, namespace: this.namespace } };
  }

  /** The set's head, for these objects. */
  head(objects: object[] = []) {
    return slicesOf(this.namespace, 'app', [objects], this.cluster === 'hub' ? undefined : this.cluster)[0];
  }

  async put(...objects) {
    const { metadata } = await this.hub.apply(this.head(objects));
    this.note(`puts generation ${metadata.generation}`);
  }

  /** From now on nothing may delete these, even for a moment. Those named before are free to go. */
  protect(...objects) {
    this.#ledger.record(objects.map((object) => ({ cluster: this.cluster, object })));
  }

  /** Waits for as long as Weir may need to recover. Each look is a request, so they are spaced out. */
  async until(check: () => Promise<unknown>) {
    const look = () => check().catch((error) => sleep(400).then(() => Promise.reject(error)));
    await eventually(look, { timeout: this.options.timeout }).catch((error) => {
      this.#assertNoWrongDelete();
      throw error;
    });
  }

  /** Leaves things as they are for some seconds, so that faults fall here too. `check` has to pass all the while. */
  async linger(check: () => Promise<unknown>) {
    for (let looks = this.dice.between(6, 12); looks > 0; looks--) await sleep(500).then(check);
    this.#assertNoWrongDelete();
  }

  /** Ends the set-up. Weir gets little done under the faults, so they wait for this, and fall on what comes next. */
  awaitFaults() {
    return this.options.awaitFaults();
  }

  /** Acts while no replica leads, unless the storm has no more outages to come. */
  async inAnOutage(action: () => Promise<unknown>) {
    this.note('waits for an outage');
    await this.options.world.outages.during(action);
    this.note('has acted');
  }

  /** Waits until the head has these conditions for its present generation, and has such words in its status. */
  says(conditions: { Ready: string; Syncing?: string }, words = /./) {
    return this.until(async () => {
      const { metadata, status } = await this.hub.get(this.head());
      const current = (status?.conditions ?? []).filter((each) => each.observedGeneration === metadata.generation);
      const said = JSON.stringify(status);
      expect(Object.fromEntries(current.map((each) => [each.type, each.status])), said).to.include(conditions);
      expect(said).to.match(words);
    });
  }

  ready() {
    return this.says({ Ready: 'True' });
  }

  gone(object, api = this.target) {
    const what = `${object.kind} ${object.metadata.name} is left over`;
    return this.until(async () => expect(await api.get(object), what).to.equal(undefined));
  }

  /** Deletes the set, and waits until it and these objects have gone. */
  async deleteSet(...objects) {
    this.protect();
    await this.hub.delete(this.head());
    await this.gone(this.head(), this.hub);
    for (const object of objects) await this.gone(object);
  }

  #assertNoWrongDelete() {
    const [wrong] = this.options.world[this.cluster].audit.wrongDeletes(this.#ledger);
    if (wrong) throw new Error(wrong);
  }
}

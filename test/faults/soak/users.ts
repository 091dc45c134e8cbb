import type { Api } from './api.js';
import type { Dice } from './dice.js';
import { Ledger, type Want } from './ledger.js';
import { operatorNamespaces, Operators } from './operators.js';
import { Sets, setsNamespace } from './sets.js';

export const namespaces = [setsNamespace, ...operatorNamespaces];

/** Everyone who asks something of Weir, and the model of what they have asked for. */
export class Users {
  readonly ledger = new Ledger();
  readonly sets: Sets;
  readonly operators: Operators;

  constructor(
    readonly hub: Api,
    readonly east: Api,
    private readonly dice: Dice,
  ) {
    this.sets = new Sets(this, dice);
    this.operators = new Operators(this, dice);
  }

  wants(): Want[] {
    return [...this.sets.wants(), ...this.operators.wants()];
  }

  record() {
    this.ledger.record(this.wants());
  }

  async arrive() {
    for (const name of [...namespaces, 'olm']) {
      for (const api of [this.hub, this.east])
        await api.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    }
    await this.operators.release();
  }

  /** Some of everything, on both clusters. */
  async populate() {
    const done = [];
    for (const cluster of ['hub', 'east', 'hub', 'east'] as const)
      done.push(await this.sets.create(cluster), await this.operators.subscribe(cluster));
    return done;
  }

  /** Returns what was done, or nothing if the throw of the dice did not apply. */
  act(): Promise<string | undefined> {
    const { sets, operators } = this;
    const weighted: [number, () => Promise<string | undefined>][] = [
      [5, () => sets.create()],
      [12, () => sets.edit()],
      [3, () => sets.share()],
      [4, () => sets.share({ move: true })],
      [2, () => sets.relocate()],
      [3, () => sets.tamper()],
      [3, () => sets.delete()],
      [5, () => operators.subscribe()],
      [5, () => operators.edit()],
      [3, () => operators.unsubscribe()],
      [1, () => operators.release()],
    ];
    return this.dice.pick(weighted.flatMap(([weight, action]) => Array(weight).fill(action)))();
  }

  async deleteEverything() {
    for (const set of [...this.sets.all]) await this.sets.delete(set);
    for (const operator of [...this.operators.all]) await this.operators.remove(operator);
  }
}

import type { ManifestBundleStatus, ReceivedStatus } from '../../cloudevents/index.js';
import { Subject, type Context, type KubeObject, type Outcome } from '../../index.js';
import { headKeyOf } from '../../slices/set.js';
import { bundleStateOf, type AgentStatus } from './rules/agent-status.js';
import { deliveryOf, receiptOf } from './rules/records.js';

/** Keeps the latest status of each bundle until the hub has acted on it, and emits the key of the bundle's set. */
export class AgentStatuses extends Subject<ReceivedStatus<ManifestBundleStatus>, string> {
  override readonly role = 'fold';
  readonly #bySet = new Map<string, AgentStatus[]>();

  constructor(private readonly sliceWithId: (id: string) => KubeObject | undefined) {
    super('agent statuses');
  }

  override gauges(): Record<string, number> {
    return { statuses: [...this.#bySet.values()].reduce((sum, { length }) => sum + length, 0) };
  }

  /**
   * The statuses that the hub has yet to act on, for these slices of a set. The others are dropped. An `outdated` one is
   * returned only once, so that it causes one resend: if that is lost, the next resync brings the status again.
   */
  pending(key: string, slices: readonly KubeObject[]): AgentStatus[] {
    const states = (this.#bySet.get(key) ?? []).flatMap((remote) => {
      const slice = slices.find(({ metadata }) => metadata.uid === remote.id);
      const state = slice && bundleStateOf(slice, remote);
      return state ? { remote, state } : [];
    });
    const kept = states
      .filter(({ state }) => state !== 'outdated')
      .map(({ remote }) => ({ ...remote, reverts: false }));
    if (kept.length > 0) this.#bySet.set(key, kept);
    else this.#bySet.delete(key);
    return states.map(({ remote }) => remote);
  }

  protected handle(remote: ReceivedStatus<ManifestBundleStatus>, context: Context): Promise<Outcome> | undefined {
    const slice = this.sliceWithId(remote.id);
    if (!slice) return undefined;
    const key = headKeyOf(slice);
    const others = this.#bySet.get(key)?.filter(({ cluster, id }) => cluster !== remote.cluster || id !== remote.id);
    const afterWithdrawal = deliveryOf(slice).to !== remote.cluster;
    const reverts = receiptOf(slice)?.hash === remote.hash;
    this.#bySet.set(key, [...(others ?? []), { ...remote, afterWithdrawal, reverts }]);
    return this.emit(key, context);
  }
}

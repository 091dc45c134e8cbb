import { Gather, Pod, type Context, type Deployment } from '../../index.js';
import { groupKindOf } from '../../slices/identity.js';
import { explainPods } from '../../slices/pod-fault.js';
import type { ImpersonatingReader } from './reader.js';
import { dueBy, type EntryState } from './rules/entry-state.js';
import type { SetRun } from './set-run.js';

/** A quick rollout costs no request. One that stays unready is looked at less and less often. */
const interval = { first: 2000, max: 30_000 };
const mostWorkloads = 8;
const workloadKinds = new Set(['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps']);

/**
 * Finds out why workloads are not ready, which only their pods know. It lists them as the set's account. A watch would
 * have to cache every pod of the cluster, or take a connection for each workload.
 */
export class ReadPods extends Gather<SetRun> {
  constructor(private readonly client: ImpersonatingReader) {
    super('read pods');
  }

  protected async read(run: SetRun, context: Context): Promise<SetRun> {
    const unready = [...run.entries.values()].filter(isUnreadyWorkload).slice(0, mostWorkloads);
    if (unready.length === 0) return run;
    const explained = await Promise.all(unready.map((state) => this.#explain(state, run, context)));
    return {
      ...run,
      entries: new Map([...run.entries, ...explained.map((state) => [state.entry.id, state] as const)]),
    };
  }

  async #explain(state: EntryState, run: SetRun, context: Context): Promise<EntryState> {
    const { now } = run;
    // After a restart, the stored status may name a fault, which must not blink off.
    let pods = state.pods ?? { unreadySince: now, readAt: run.memory ? now + interval.first : now };
    if (pods.readAt <= now) {
      const wait = Math.min(Math.max(interval.first, (now - pods.unreadySince) / 8), interval.max);
      pods = { ...pods, readAt: now + wait, fault: await this.#faultAmongPodsOf(state, run, context) };
    }
    const status = pods.fault ? { ...state.status, waiting: pods.fault } : state.status;
    return dueBy({ ...state, status, pods }, pods.readAt);
  }

  async #faultAmongPodsOf(state: EntryState, { user, date }: SetRun, context: Context): Promise<string | undefined> {
    const workload = state.entry.manifest as Deployment;
    const { metadata, spec } = workload;
    const labels = Object.entries(spec?.selector?.matchLabels ?? spec?.template?.metadata?.labels ?? {});
    if (labels.length === 0) return undefined;
    const selection = { namespace: metadata.namespace, labelSelector: labels.map((pair) => pair.join('=')).join() };
    const account = typeof user === 'string' ? this.client.as(user) : this.client;
    try {
      return explainPods(workload, await account.list(Pod, { ...selection, signal: context.signal }), date);
    } catch (err) {
      // The workload's own counts still say that it is not ready.
      context.log.debug({ err, object: state.entry.id }, 'Cannot list its pods');
      return state.pods?.fault;
    }
  }
}

function isUnreadyWorkload({ entry, status, pending }: EntryState): boolean {
  return status.reconciled === true && !status.ready && !pending && workloadKinds.has(groupKindOf(entry.manifest));
}

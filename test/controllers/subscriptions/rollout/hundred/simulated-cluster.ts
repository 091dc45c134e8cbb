import { simulatedAgent } from '../../../../../bench/fleet-rig.js';
import type { Broker } from '../../../../../src/testing/broker.js';
import type { Oracle } from './oracle.js';

/** How a cluster takes a revision: its Deployment is refused, or it is ready now, or when the promise resolves. */
export type Fate = 'refused' | 'ready' | Promise<unknown>;

/** An agent whose operator exists only in memory. It tells the oracle what it gets and what it says. */
export class SimulatedCluster {
  /** The Deployment's version and its variable `LEVEL`, such as `2.0.0 debug`. */
  revision: string | undefined;
  state: 'refused' | 'starting' | 'ready' = 'starting';
  /** The last spec. An operator this small is one bundle. */
  work;
  #agent;
  readonly #works = new Map();

  constructor(
    readonly name: string,
    private readonly broker: Broker,
    private readonly oracle: Oracle,
    private readonly fateOf: (cluster: SimulatedCluster) => Fate,
  ) {}

  async connect() {
    this.oracle.silent.delete(this.name);
    this.#agent = await simulatedAgent(this.broker, this.name, this.#works, (work) => this.#receive(work));
  }

  async disconnect() {
    await this.#agent?.stop();
    this.#agent = undefined;
    this.oracle.silent.add(this.name);
  }

  #receive(work) {
    const deployment = work.spec?.manifests.find(({ kind }) => kind === 'Deployment');
    if (!deployment) return this.oracle.lost(this.name);
    this.work = work;
    const [{ image, env }] = deployment.spec.template.spec.containers;
    const revision = `${image.split(':')[1]} ${env?.find(({ name }) => name === 'LEVEL')?.value}`;
    if (revision === this.revision) return this.#report(this.state);

    this.revision = revision;
    this.oracle.received(this.name, revision);
    const fate = this.fateOf(this);
    if (typeof fate === 'string') return this.#report(fate);
    this.#report('starting');
    void fate.then(() => this.revision === revision && this.#report('ready'));
  }

  #report(state: SimulatedCluster['state']) {
    this.state = state;
    if (state === 'ready') this.oracle.ready(this.name, this.revision!);
    const { id, spec, ...origin } = this.work;
    const condition = (type: string, holds: boolean) => ({
      type,
      status: holds ? 'True' : 'False',
      reason: type,
      message: holds ? '' : `it is ${state}`,
      observedGeneration: origin.version,
    });
    const resourceStatus = spec.manifests.map(({ kind }, ordinal) => {
      const own = kind === 'Deployment' ? state : 'ready';
      const conditions = [condition('Applied', own !== 'refused'), condition('Ready', own === 'ready')];
      return { resourceMeta: { ordinal, kind }, statusFeedback: {}, conditions };
    });
    const conditions = [condition('Applied', state !== 'refused'), condition('Stored', true)];
    this.#works.set(id, { ...origin, status: { conditions, resourceStatus } });
    this.#agent?.publish(id);
  }
}

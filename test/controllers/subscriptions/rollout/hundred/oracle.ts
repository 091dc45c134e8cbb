/**
 * Judges a rollout from the clusters' side, by what each received and when it said that it was ready. It shares no code
 * with the hub. Its times are lower bounds, which a slow machine only makes easier to meet.
 *
 * The canaries are the first wave. The hub may fill the counted waves as it likes, so the order in which the other
 * clusters receive a revision says which wave each is in.
 */
export class Oracle {
  readonly violations: string[] = [];
  /** Clusters whose agents are stopped, and those that the user passes over. */
  readonly silent = new Set<string>();
  readonly skipped = new Set<string>();
  /** In milliseconds. */
  soak = 0;
  /** For each cluster, what it has received, in order. */
  readonly #histories = new Map<string, string[]>();
  /** For each revision, the clusters that have received it, in order, and when each became ready on it. */
  readonly #rollouts = new Map<string, Map<string, number>>();

  constructor(
    private readonly rules: {
      isCanary(cluster: string): boolean;
      /** The sizes of the waves between the canaries and the rest. */
      sizes: number[];
      /** The revisions in the order that they are asked for. A first install and a rollback wait for no wave. */
      story: string[];
    },
  ) {}

  historyOf = (cluster: string) => this.#histories.get(cluster) ?? [];
  recipientsOf = (revision: string) => [...(this.#rollouts.get(revision)?.keys() ?? [])];

  received(cluster: string, revision: string) {
    const history = [...this.historyOf(cluster), revision];
    this.#histories.set(cluster, history);
    if (!isSubsequence(history, this.rules.story)) this.violations.push(`${cluster} went ${history.join(' -> ')}`);

    const rollout = this.#rollouts.get(revision) ?? new Map();
    this.#rollouts.set(revision, rollout);
    if (rollout.has(cluster)) return;
    const earlier = revision === this.rules.story[0] ? [] : this.#wavesBefore(cluster, revision);
    const [objection] = earlier.flatMap((other) => this.#objectionTo(other, rollout.get(other)) ?? []);
    if (objection) this.violations.push(`${cluster} got ${revision} as number ${rollout.size + 1}, but ${objection}`);
    rollout.set(cluster, Infinity);
  }

  /** To be called before the status is sent. */
  ready(cluster: string, revision: string) {
    const rollout = this.#rollouts.get(revision)!;
    rollout.set(cluster, Math.min(rollout.get(cluster)!, Date.now()));
  }

  lost(cluster: string) {
    this.violations.push(`${cluster} lost its operator`);
  }

  #wavesBefore(cluster: string, revision: string) {
    const { isCanary, sizes } = this.rules;
    if (isCanary(cluster)) return [];
    const others = this.recipientsOf(revision).filter((name) => !isCanary(name));
    const ends = sizes.map((_, wave) => sizes.slice(0, wave + 1).reduce((sum, size) => sum + size));
    const filled = ends.findLast((end) => end <= others.length) ?? 0;
    return [...[...this.#histories.keys()].filter(isCanary), ...others.slice(0, filled)];
  }

  #objectionTo(other: string, readyAt: number | undefined) {
    if (this.skipped.has(other)) return undefined;
    if (this.silent.has(other)) return `${other} is silent`;
    if (readyAt === undefined) return `${other} does not have it`;
    if (readyAt === Infinity) return `${other} is not ready`;
    const healthyFor = Date.now() - readyAt;
    return healthyFor < this.soak ? `${other} has been ready for only ${healthyFor} ms` : undefined;
  }
}

function isSubsequence(part: string[], whole: string[]) {
  return whole.reduce((matched, each) => matched + Number(part[matched] === each), 0) === part.length;
}

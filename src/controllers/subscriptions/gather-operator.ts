import { Gather, Port, type Context, type Forget, type Output, type Syncable } from '../../index.js';
import { noHints, type Hints, type Operator } from './rules/operator.js';

export interface GatherOperatorOptions {
  /** What the caches hold about one operator. */
  readonly operators: Syncable & { get(key: string): Omit<Operator, 'hints' | 'hasTransforms' | 'now'> | undefined };
  /** What `choose hop` left for this run. */
  readonly hints: Map<string, Hints>;
  hasTransforms(): boolean;
  date(): number;
}

/** Turns a key into a snapshot of its operator. */
export class GatherOperator extends Gather<string, Operator> {
  readonly #gone = new Port<Forget>(this, 'gone');
  /** Emits when the cluster holds nothing about an operator, or it is another shard's. */
  readonly gone: Output<Forget> = this.#gone;

  constructor(private readonly options: GatherOperatorOptions) {
    super('gather operator', [options.operators]);
  }

  protected read(key: string, context: Context): Operator | undefined {
    const { options } = this;
    const found = options.operators.get(key);
    const hints = options.hints.get(key) ?? noHints;
    if (found) return { ...found, hints, hasTransforms: options.hasTransforms(), now: options.date() };
    options.hints.delete(key);
    void this.#gone.emit({ type: 'forget', key }, context);
    return undefined;
  }
}

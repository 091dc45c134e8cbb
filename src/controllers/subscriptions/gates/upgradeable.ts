import { shorten } from '../../../formats/text.js';
import { hold, KindNotServedError, Subject, type Client, type Context, type Outcome } from '../../../index.js';
import { findCondition, type Condition } from '../../../types/conditions.js';
import { OperatorCondition } from '../../../types/olm/index.js';
import type { Hop } from './hop.js';

const longestQuote = 500;

/** Holds an upgrade while the running version says `Upgradeable=False`. */
export class WaitUntilUpgradeable extends Subject<Hop> {
  constructor(private readonly client: Pick<Client, 'get'>) {
    super('wait until upgradeable');
  }

  protected async handle(hop: Hop, context: Context): Promise<Outcome> {
    const { from, to, cluster, subscription } = hop;
    // On a fleet the operator writes to its own cluster, which the hub cannot read.
    const condition =
      from && !cluster ? await this.#read(subscription.metadata.namespace, from.name, context) : undefined;
    const objection = condition && objectionIn(condition);
    return objection
      ? hold('OperatorConditionNotUpgradeable', `${to.name} waits, since ${objection}`)
      : this.emit(hop, context);
  }

  /** From the server, since the operator may have begun a migration a moment ago. */
  async #read(
    namespace: string | undefined,
    name: string,
    { signal }: Context,
  ): Promise<OperatorCondition | undefined> {
    try {
      return await this.client.get(OperatorCondition, { namespace, name }, { signal });
    } catch (error) {
      if (error instanceof KindNotServedError) return undefined;
      throw error;
    }
  }
}

/** OLM's rules. It reads the status once that has caught up with the spec, so here the spec comes first. */
function objectionIn({ metadata: { name, generation }, spec, status }: OperatorCondition): string | undefined {
  const [override, stated, observed] = [spec?.overrides, spec?.conditions, status?.conditions].map((conditions) =>
    findCondition(conditions, 'Upgradeable'),
  );
  if (override) {
    if (override.status === 'True') return undefined;
    return `spec.overrides of OperatorCondition ${name} has Upgradeable=${override.status}${quote(override)}. To go ahead, set its status to exactly "True".`;
  }
  const advice = `To go ahead anyway, add Upgradeable=True to spec.overrides of OperatorCondition ${name}.`;
  if (!stated && observed && observed.observedGeneration !== generation)
    return `the Upgradeable condition in the status of ${name} is outdated, and its spec has none. ${advice}`;
  const current = stated ?? observed;
  return current?.status === 'False' ? `${name} is not upgradeable${quote(current)}. ${advice}` : undefined;
}

function quote({ message, reason }: Condition): string {
  const text = (message || reason || '').replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return text && `: "${shorten(text, longestQuote)}"`;
}

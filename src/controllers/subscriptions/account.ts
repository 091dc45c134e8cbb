import type { Client } from '../../index.js';
import { allows, type Need, type PolicyRule, type Right } from './rules/rights.js';

interface RulesReview {
  resourceRules?: PolicyRule[] | null;
  nonResourceRules?: PolicyRule[] | null;
  /** An authoriser besides RBAC cannot list what it allows. */
  incomplete?: boolean;
}

/** A review has to name a namespace. None can have this name, so only what is granted cluster-wide applies in it. */
const noNamespace = '*';

/** Asks the server what a service account may do, once for each namespace. */
export class Account {
  readonly #reviews = new Map<string, Promise<RulesReview>>();

  constructor(
    /** It acts as the account. */
    private readonly client: Pick<Client, 'request'>,
    private readonly signal: AbortSignal,
  ) {}

  async may(right: Right): Promise<boolean> {
    if (await this.#holds(right)) return true;
    if (!(await this.#rulesIn(right.namespace)).incomplete) return false;
    return (await this.#review<{ allowed: boolean }>('SelfSubjectAccessReview', { resourceAttributes: right })).allowed;
  }

  /** The needs that it does not meet, each with only the missing rights left in `orHold`. */
  async unmet(needs: readonly Need[]): Promise<Need[]> {
    const unmet: Need[] = [];
    for (const { right, orHold } of needs) {
      const missing: Right[] = [];
      for (const each of orHold ?? []) if (!(await this.#holds(each))) missing.push(each);
      if ((orHold && missing.length === 0) || (await this.may(right))) continue;
      unmet.push({ right, orHold: orHold && missing });
    }
    return unmet;
  }

  /** By RBAC alone, which is all that counts when it grants a right to another. */
  async #holds(right: Right): Promise<boolean> {
    const { resourceRules, nonResourceRules } = await this.#rulesIn(right.namespace);
    return allows((right.url === undefined ? resourceRules : nonResourceRules) ?? [], right);
  }

  #rulesIn(namespace = noNamespace): Promise<RulesReview> {
    if (!this.#reviews.has(namespace))
      this.#reviews.set(namespace, this.#review('SelfSubjectRulesReview', { namespace }));
    return this.#reviews.get(namespace)!;
  }

  async #review<Status>(kind: string, spec: object): Promise<Status> {
    const apiVersion = 'authorization.k8s.io/v1';
    const path = `/apis/${apiVersion}/${kind.toLowerCase()}s`;
    const request = { method: 'POST', path, body: { apiVersion, kind, spec }, signal: this.signal } as const;
    // eslint-disable-next-line weir/no-direct-writes -- a review is a question, and stores nothing
    return (await this.client.request<{ status: Status }>(request)).status;
  }
}

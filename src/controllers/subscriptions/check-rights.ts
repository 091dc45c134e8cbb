import { Gather, kindOf, parseKey, Secret } from '../../index.js';
import type { Client, Context, KubeObject, Unstructured } from '../../index.js';
import { Refusal } from '../../olm/refusal.js';
import { identityOf } from '../../slices/identity.js';
import { isKept } from '../../slices/kept.js';
import { serviceAccountUser } from '../../types/names.js';
import { Account } from './account.js';
import { localSetKey, type Operator } from './rules/operator.js';
import { asListed, isProvidedFor, mayBeProvided } from './rules/provided.js';
import { nextRecheck } from './rules/recheck.js';
import { boundRoleOf, describeNeeds, needsToGrant, rightOn, verbsToWrite, type Need } from './rules/rights.js';
import { forEachCandidate, isHop, type Candidate, type ClusterState, type OperatorRun } from './rules/run.js';

export interface RightsOptions {
  readonly globalNamespace: string;
  readonly defaultServiceAccount?: string | undefined;
}

/**
 * For an operator that is installed as a service account: picks the objects that Weir provides because the account may
 * not write them, and refuses a hop for any other right that it lacks.
 */
export class CheckRights extends Gather<OperatorRun> {
  constructor(
    private readonly client: Pick<Client, 'get' | 'discover'> & { as(user: string): Pick<Client, 'request'> },
    private readonly options: RightsOptions,
  ) {
    super('check rights');
  }

  protected read(run: OperatorRun, context: Context): Promise<OperatorRun> {
    return forEachCandidate(run, (candidate, cluster) => this.#check(run.operator, candidate, cluster, context));
  }

  async #check(
    operator: Operator,
    candidate: Candidate,
    { installed }: ClusterState,
    { signal }: Context,
  ): Promise<Partial<Candidate>> {
    const { globalNamespace, defaultServiceAccount } = this.options;
    const { csv, source, release } = candidate.bundle!;
    const { scope, certificates, objects: untransformed } = candidate.rendered!;
    const name = scope.serviceAccount ?? defaultServiceAccount;
    // The hub cannot ask a cluster of the fleet.
    if (!name || candidate.cluster) return withProvided(candidate, []);

    const objects = candidate.transformed ?? untransformed;
    const account = new Account(this.client.as(serviceAccountUser(operator.namespace, name)), signal);
    const review = new Review(this.client, account, localSetKey(operator), signal);
    // A set that is rendered again from itself goes on leaving those objects alone, also without its OperatorGroup.
    const provides = candidate.offer
      ? isProvidedFor(operator, source, globalNamespace)
      : source.namespace === globalNamespace && scope.serviceAccount;
    // The first set of an operator that is taken over from OLM is no hop, and writes as much as one.
    const isNew = isHop(candidate) || !installed;
    const provided: Unstructured[] = [];
    const unmet: Need[] = [];
    for (const object of objects) {
      const isProvidable = provides && mayBeProvided(object, csv);
      const lacking = isProvidable || isNew ? await review.unmetToWrite(object, objects) : [];
      if (isProvidable && lacking.length > 0) provided.push(object);
      else unmet.push(...lacking);
    }
    if (!isNew) return withProvided(candidate, provided);

    for (const { metadata } of certificates.due)
      unmet.push(
        ...(await review.unmetFor(['create', 'patch'], { apiVersion: Secret.apiVersion, kind: Secret.kind, metadata })),
      );
    const wanted = new Set(objects.map(identityOf));
    for (const old of installed?.rendered.objects ?? []) {
      const stays =
        wanted.has(identityOf(old)) || isKept(old) || (provides && mayBeProvided(old, installed!.rendered.csv));
      if (!stays) unmet.push(...(await review.unmetFor(['delete'], old)));
    }
    if (unmet.length === 0) return withProvided(candidate, provided);
    const refusal = new Refusal(
      'InstallComponentFailed',
      `${release.name} is forbidden to the service account ${name}, which lacks: ${describeNeeds(unmet)}; grant that, and Weir carries on.`,
    );
    // No watch tells when a right is granted.
    return { refusal, recheckAt: nextRecheck(operator) };
  }
}

function withProvided({ rendered, transformed }: Candidate, provided: readonly Unstructured[]): Partial<Candidate> {
  const identities = new Set(provided.map(identityOf));
  const listed = (object: Unstructured): Unstructured => asListed(object, identities.has(identityOf(object)));
  return {
    provided,
    rendered: { ...rendered!, objects: rendered!.objects.map(listed) },
    transformed: transformed?.map(listed),
  };
}

/** Finds the needs that one account does not meet. */
class Review {
  constructor(
    private readonly client: Pick<Client, 'get' | 'discover'>,
    private readonly account: Account,
    private readonly set: string,
    private readonly signal: AbortSignal,
  ) {}

  /** Nothing is asked for a kind that is not served. */
  async unmetFor(verbs: readonly string[], object: KubeObject): Promise<Need[]> {
    const served = await this.client.discover(kindOf(object));
    if (!served) return [];
    const namespace = served.namespaced ? object.metadata.namespace || parseKey(this.set).namespace : undefined;
    return this.account.unmet(verbs.map((verb) => ({ right: { ...rightOn(object, served.plural, verb), namespace } })));
  }

  async unmetToWrite(object: Unstructured, siblings: readonly KubeObject[]): Promise<Need[]> {
    const grants = await this.account.unmet(needsToGrant(object, await this.#roleOf(object, siblings)));
    const lacking = await this.unmetFor(['get', 'create', 'patch'], object);
    // What is live may call for less. It is not looked at for an account that may not read it.
    if (lacking.length + grants.length === 0 || lacking.some(({ right }) => right.verb === 'get'))
      return [...lacking, ...grants];
    const live = await this.client.get(kindOf(object), object.metadata, { signal: this.signal });
    const verbs = verbsToWrite(object, live, this.set);
    return verbs.length === 0 ? [] : [...lacking.filter(({ right }) => verbs.includes(right.verb)), ...grants];
  }

  async #roleOf(binding: KubeObject, siblings: readonly KubeObject[]): Promise<KubeObject | undefined> {
    const role = boundRoleOf(binding);
    if (!role) return undefined;
    const listed = siblings.find((each) => identityOf(each) === identityOf(role));
    return listed ?? this.client.get(kindOf(role), role.metadata, { signal: this.signal });
  }
}

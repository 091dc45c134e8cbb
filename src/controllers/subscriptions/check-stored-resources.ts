import { Gather, keyOf } from '../../index.js';
import type { Client, Context, CustomResourceDefinition, Hold, KubeObject } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { listOf } from '../../olm/refusal.js';
import { schemaChanges, type SchemaChange } from '../../olm/schema/changes.js';
import { serviceAccountUser } from '../../types/names.js';
import { crdsReplacedBy } from './replaced-crds.js';
import type { Operator, OtherOperators } from './rules/operator.js';
import { nextRecheck } from './rules/recheck.js';
import {
  bringsBundle,
  forEachCandidate,
  isHop,
  type Candidate,
  type ClusterState,
  type OperatorRun,
} from './rules/run.js';

const pageSize = 250;
const mostListed = { resources: 5, fields: 3 };
/** A check that takes long is repeated less often: the wait grows by this many times its duration. */
const slowCheckFactor = 10;

interface Findings {
  harmed: Set<string>;
  /** The first few of those, with what would happen to each. */
  examples: string[];
}

/** Holds a candidate whose CRDs would erase fields of stored resources, or refuse them. */
export class CheckStoredResources extends Gather<OperatorRun> {
  constructor(
    private readonly others: Pick<OtherOperators, 'hasCrd'>,
    private readonly client: Pick<Client, 'get' | 'request' | 'as'>,
    private readonly defaultServiceAccount?: string,
  ) {
    super('check stored resources');
  }

  protected read(run: OperatorRun, { signal }: Context): Promise<OperatorRun> {
    const { operator } = run;
    return forEachCandidate(run, async (candidate, cluster) => {
      if (!isDue(candidate, cluster) || isAccepted(operator, candidate)) return {};
      const findings: Findings = { harmed: new Set(), examples: [] };
      const began = performance.now();
      let unchecked: string | undefined;
      const reader = this.#readerFor(operator, candidate);
      for await (const { live, next } of crdsReplacedBy(operator, candidate, this.others, this.client, signal)) {
        try {
          for (const change of schemaChanges(live, next))
            await findHarm(this.#pages(live, change.version, reader, signal), change, findings);
        } catch (error) {
          signal.throwIfAborted();
          unchecked ??= `${live.metadata.name}, whose resources cannot be checked: ${(error as Error).message}`;
        }
      }
      const hold = holdFor(candidate, findings, unchecked);
      return hold ? { hold, recheckAt: nextRecheck(operator) + (performance.now() - began) * slowCheckFactor } : {};
    });
  }

  /** Whoever writes a namespace's own catalog, or its sets, chooses the schema, and could probe others' resources with it. */
  #readerFor({ namespace }: Operator, { rendered, bundle, offer }: Candidate): Pick<Client, 'request'> {
    const account = rendered!.scope.serviceAccount ?? this.defaultServiceAccount;
    const isLimited = account && (!offer || bundle!.source.namespace === namespace);
    return isLimited ? this.client.as(serviceAccountUser(namespace, account)) : this.client;
  }

  /** Only one page is in memory at a time. */
  async *#pages(
    { spec }: CustomResourceDefinition,
    version: string,
    reader: Pick<Client, 'request'>,
    signal: AbortSignal,
  ): AsyncGenerator<KubeObject[]> {
    const path = `/apis/${spec.group}/${version}/${spec.names.plural}`;
    let token: string | undefined;
    do {
      const query = { limit: pageSize, continue: token };
      const page = await reader.request<{ items: KubeObject[]; metadata: { continue?: string } }>({
        path,
        query,
        signal,
      });
      yield page.items;
      token = page.metadata.continue;
    } while (token);
  }
}

async function findHarm(pages: AsyncIterable<KubeObject[]>, change: SchemaChange, findings: Findings): Promise<void> {
  let harmTo: ((resource: unknown) => string[]) | undefined;
  for await (const page of pages) {
    for (const resource of page) {
      harmTo ??= (await import('../../olm/schema/harm.js')).harmFinder(change.present, change.next);
      const name = `${resource.kind} ${keyOf(resource.metadata)}`;
      const harm = findings.harmed.has(name) ? [] : harmTo(resource);
      if (harm.length === 0) continue;
      findings.harmed.add(name);
      if (findings.examples.length < mostListed.resources)
        findings.examples.push(`${name}: ${listOf(harm, mostListed.fields)}`);
    }
  }
}

/** Nothing is listed for a hop that waits anyway, and the hub cannot read a cluster of the fleet. */
function isDue(candidate: Candidate, cluster: ClusterState): boolean {
  if (cluster.name || cluster.paused || !bringsBundle(candidate, cluster)) return false;
  return !isHop(candidate) || (candidate.approved && candidate.dependencies.awaited.length === 0);
}

function isAccepted({ subscription }: Operator, candidate: Candidate): boolean {
  return subscription?.metadata.annotations?.[annotations.acceptDataLoss] === acceptanceOf(candidate);
}

/** A bundle that is published again has the name that may have been accepted once, so its content is named too. */
function acceptanceOf({ purpose, bundle }: Candidate): string {
  return purpose === 'hop' ? bundle!.release.name : `${bundle!.release.name}@${bundle!.content.slice(0, 10)}`;
}

function holdFor(
  candidate: Candidate,
  { harmed, examples }: Findings,
  unchecked: string | undefined,
): Hold | undefined {
  const { name } = candidate.bundle!.release;
  const accept = `or annotate the Subscription with ${annotations.acceptDataLoss}=${acceptanceOf(candidate)}.`;
  if (harmed.size > 0) {
    const count = harmed.size === 1 ? 'a stored resource' : `${harmed.size} stored resources`;
    const rest = harmed.size > examples.length ? `; and ${harmed.size - examples.length} more` : '';
    const message = `The CRDs of ${name} do not fit ${count}. ${examples.join('; ')}${rest}. Fix that, ${accept}`;
    return { reason: 'StoredResourcesAtRisk', message };
  }
  if (!unchecked) return undefined;
  const message = `${name} changes CRD ${unchecked.replace(/\.$/, '')}. Fix that, ${accept}`;
  return { reason: 'StoredResourcesUnchecked', message };
}

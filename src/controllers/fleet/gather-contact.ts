import { ApiError, ConfigMap, Gather, Namespace, type Client, type Context, type Syncable } from '../../index.js';
import { contactRecordIn, contactRecordName, type ContactRecord, type Heard } from './rules/contact-record.js';

export interface ContactSources {
  readonly client: Pick<Client, 'get'>;
  /** Where the record is kept. */
  readonly namespace: string;
  readonly store: Syncable & { clusters(): string[] };
  readonly source: { isSilent(cluster: string): boolean | undefined; lastHeard(cluster: string): number | undefined };
  date(): number;
}

export interface GatheredContact {
  readonly stored: ContactRecord | undefined;
  readonly heard: ReadonlyMap<string, Heard>;
  readonly now: number;
}

/**
 * Reads a source's record from the server, since an informer that was refused would keep the whole hub from being ready.
 * A hub may be set up without the namespace or the right, so that is said once, and is no error.
 */
export class GatherContact extends Gather<string, GatheredContact> {
  #warned: string | undefined;

  constructor(private readonly sources: ContactSources) {
    super('gather contact', [sources.store]);
  }

  protected async read(id: string, { signal, log }: Context): Promise<GatheredContact | undefined> {
    const { store, source } = this.sources;
    const { found, obstacle } = await this.#find(contactRecordName(id), signal);
    const clusters = store.clusters();
    if (obstacle) {
      if (clusters.length === 0 || obstacle === this.#warned) return undefined;
      this.#warned = obstacle;
      log.warn({}, `weir status --clusters cannot show when clusters were last heard: ${obstacle}`);
      return undefined;
    }
    this.#warned = undefined;
    const heard = new Map(
      clusters.map((name) => [name, { at: source.lastHeard(name), silent: source.isSilent(name) }]),
    );
    return { stored: found && contactRecordIn(found), heard, now: this.sources.date() };
  }

  async #find(name: string, signal: AbortSignal): Promise<{ found?: ConfigMap; obstacle?: string }> {
    const { client, namespace } = this.sources;
    const found = await client.get(ConfigMap, { namespace, name }, { signal }).catch(ifForbidden);
    if (found instanceof ApiError) return { obstacle: found.message };
    if (found) return { found };
    // A hub that may not read namespaces finds out by writing.
    if (await client.get(Namespace, { name: namespace }, { signal }).catch(ifForbidden)) return {};
    return { obstacle: `the namespace ${namespace} does not exist; create it, or set --cluster-namespace` };
  }
}

function ifForbidden(error: unknown): ApiError {
  if (ApiError.is(error, 403)) return error;
  throw error;
}

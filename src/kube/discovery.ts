import type { Kind } from '../types/kind.js';
import type { ObjectName } from '../types/object.js';
import type { Connection } from './connection.js';
import { ApiError } from './errors.js';

/** How the server serves a kind. */
export interface Resource {
  readonly plural: string;
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
}

interface ResourceList {
  resources: { name: string; kind: string; namespaced: boolean; verbs: string[] }[] | null;
}

const misdeclared = new WeakSet<Kind>();

/** The scope that a kind was declared with, unless discovery has shown it to be the other one. */
export function scopeOf(kind: Kind): Kind['scope'] {
  if (!misdeclared.has(kind)) return kind.scope;
  return kind.scope === 'Cluster' ? 'Namespaced' : 'Cluster';
}

/** Learns of one API version at a time, and asks again whenever a kind is not among those it knows. */
export class Discovery {
  readonly #known = new Map<string, ReadonlyMap<string, Resource>>();
  readonly #asking = new Map<string, Promise<void>>();

  constructor(private readonly connection: Connection) {}

  /** Undefined if the server does not serve the kind now. */
  async find(wanted: Kind): Promise<Resource | undefined> {
    const { apiVersion, kind } = wanted;
    if (!this.#known.get(apiVersion)?.has(kind)) await this.#ask(apiVersion);
    const resource = this.#known.get(apiVersion)?.get(kind);
    if (resource && resource.namespaced !== (wanted.scope === 'Namespaced')) misdeclared.add(wanted);
    return resource;
  }

  forget({ apiVersion }: Kind): void {
    this.#known.delete(apiVersion);
  }

  #ask(apiVersion: string): Promise<void> {
    const asking =
      this.#asking.get(apiVersion) ?? this.#read(apiVersion).finally(() => this.#asking.delete(apiVersion));
    this.#asking.set(apiVersion, asking);
    return asking;
  }

  async #read(apiVersion: string): Promise<void> {
    try {
      const { resources } = await this.connection.json<ResourceList>({ path: rootOf(apiVersion) });
      const served = (resources ?? []).filter(({ name }) => !name.includes('/'));
      const entries = served.map(
        ({ kind, name, namespaced, verbs }) => [kind, { plural: name, namespaced, verbs }] as const,
      );
      this.#known.set(apiVersion, new Map(entries));
    } catch (error) {
      if (!ApiError.is(error, 404)) throw error;
      this.#known.delete(apiVersion);
    }
  }
}

export function collectionPath(kind: Kind, { plural, namespaced }: Resource, namespace: string | undefined): string {
  const scope = namespaced && namespace ? `/namespaces/${segment(namespace, 'namespace')}` : '';
  return `${rootOf(kind.apiVersion)}${scope}/${plural}`;
}

export function objectPath(
  kind: Kind,
  resource: Resource,
  { name, namespace }: ObjectName,
  subresource?: string,
): string {
  requireNamespace(kind, resource, { name, namespace });
  const path = `${collectionPath(kind, resource, namespace)}/${segment(name, 'name')}`;
  return subresource ? `${path}/${segment(subresource, 'subresource')}` : path;
}

export function requireNamespace({ kind }: Kind, { namespaced }: Resource, { name, namespace }: ObjectName): void {
  if (namespaced && !namespace) throw new Error(`${kind} "${name}" needs a namespace.`);
}

function rootOf(apiVersion: string): string {
  const parts = apiVersion.split('/');
  if (parts.length > 2) throw new Error(`"${apiVersion}" is not a valid apiVersion.`);
  return `${parts.length === 1 ? '/api' : '/apis'}/${parts.map((part) => segment(part, 'API group or version')).join('/')}`;
}

/** The server decodes a path before it splits it, so escaping alone would let a name address something else. */
function segment(text: string, what: string): string {
  if (!text || text === '.' || text === '..' || /[/%]/.test(text)) throw new Error(`"${text}" is not a valid ${what}.`);
  return encodeURIComponent(text);
}

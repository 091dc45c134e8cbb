import type { Admission, AdmissionHooks } from '../../types/admission.js';
import type { DefinedKind } from '../../types/custom-kind.js';
import type { LabelSelector } from '../../types/embedded.js';
import type { Kind } from '../../types/kind.js';
import type { KubeObject } from '../../types/object.js';
import type { Hooked } from './admit.js';

/** When the API server calls a kind's hooks. They take effect through the printed configurations. */
export interface WebhookSettings {
  /** Those that `default` and `validate` see. Default both. */
  operations?: readonly ('CREATE' | 'UPDATE')[];
  /** What becomes of a request while no replica answers. Default `Fail`. */
  failurePolicy?: 'Fail' | 'Ignore';
  /** Default: all, but for someone else's kind neither `kube-system` nor the program's own. */
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  /** From 1 to 30. Default 10. */
  timeoutSeconds?: number;
}

export interface AdmissionWebhook extends Hooked {
  readonly type: 'Mutating' | 'Validating';
  /** The name and the path are those that Kubebuilder gives. */
  readonly name: string;
  readonly path: string;
  readonly operations: readonly Admission<unknown>['operation'][];
  readonly settings: Omit<WebhookSettings, 'operations'>;
}

export const conversionPath = '/convert';

type Options = AdmissionHooks<KubeObject> & WebhookSettings;

/** What a program has hooked. */
export class Webhooks {
  /** The kinds that have a version to convert. */
  readonly converted: DefinedKind[] = [];
  /** For each kind, its own hooks and then each further set of them, with the settings that are theirs alone. */
  readonly #hooked = new Map<string, { kind: Kind; sets: [Options, ...Options[]] }>();

  /** A kind's own hooks count once, however often it is added. Settings that come with no hooks are for those. */
  add(kind: Kind | DefinedKind, options: Options = {}): void {
    const key = `${kind.apiVersion} ${kind.kind}`;
    if (!this.#hooked.has(key)) this.#hooked.set(key, { kind, sets: ['hooks' in kind ? kind.hooks : {}] });
    const { sets } = this.#hooked.get(key)!;
    if (options.default ?? options.validate ?? options.validateDelete) sets.push(options);
    else sets[0] = { ...sets[0], ...options };
    if (!('otherVersions' in kind)) return;
    for (const other of kind.otherVersions) this.add(other.kind);
    const converts = kind.otherVersions.some(({ conversion }) => conversion);
    if (converts && !this.converted.some(({ name }) => name === kind.name)) this.converted.push(kind);
  }

  get admission(): AdmissionWebhook[] {
    return [...this.#hooked.values()].flatMap(({ kind, sets }) =>
      (['Mutating', 'Validating'] as const).flatMap((type) =>
        sets.filter((set) => operationsOf(type, set).length > 0).map((set, index) => webhookOf(type, kind, set, index)),
      ),
    );
  }

  get isEmpty(): boolean {
    return this.converted.length + this.admission.length === 0;
  }
}

function operationsOf(type: AdmissionWebhook['type'], set: Options): AdmissionWebhook['operations'] {
  const { operations = ['CREATE', 'UPDATE'] } = set;
  if (type === 'Mutating') return set.default ? operations : [];
  return [...(set.validate ? operations : []), ...(set.validateDelete ? (['DELETE'] as const) : [])];
}

function webhookOf(type: AdmissionWebhook['type'], kind: Kind, set: Options, index: number): AdmissionWebhook {
  const { failurePolicy = 'Fail', namespaceSelector, objectSelector, timeoutSeconds } = set;
  const verb = type === 'Mutating' ? 'mutate' : 'validate';
  const word = kind.kind.toLowerCase() + (index > 0 ? `-${index + 1}` : '');
  return {
    type,
    kind,
    hooks: [set],
    operations: operationsOf(type, set),
    settings: { failurePolicy, namespaceSelector, objectSelector, timeoutSeconds },
    name: `${verb[0]}${word}.${kind.version}.${kind.group || 'core'}`,
    path: `/${verb}-${kind.group.replaceAll('.', '-')}-${kind.version}-${word}`,
  };
}

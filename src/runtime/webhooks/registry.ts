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

/** @internal */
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

/** @internal What a program has hooked. */
export class Webhooks {
  /** The kinds that have a version to convert. */
  readonly converted: DefinedKind[] = [];
  readonly #hooked = new Map<string, { kind: Kind; options: Options[] }>();

  /** A kind's own hooks count once, however often it is added. Further ones run after them. */
  add(kind: Kind | DefinedKind, options: Options = {}): void {
    const key = `${kind.apiVersion} ${kind.kind}`;
    if (!this.#hooked.has(key)) this.#hooked.set(key, { kind, options: 'hooks' in kind ? [kind.hooks] : [] });
    this.#hooked.get(key)!.options.push(options);
    if (!('otherVersions' in kind)) return;
    for (const other of kind.otherVersions) this.add(other.kind);
    const converts = kind.otherVersions.some(({ conversion }) => conversion);
    if (converts && !this.converted.some(({ name }) => name === kind.name)) this.converted.push(kind);
  }

  get admission(): AdmissionWebhook[] {
    return [...this.#hooked.values()].flatMap(({ kind, options }) => webhooksOf(kind, options));
  }

  get isEmpty(): boolean {
    return this.converted.length + this.admission.length === 0;
  }
}

function webhooksOf(kind: Kind, hooks: readonly Options[]): AdmissionWebhook[] {
  const {
    operations = ['CREATE', 'UPDATE'],
    failurePolicy = 'Fail',
    namespaceSelector,
    objectSelector,
    timeoutSeconds,
  } = Object.assign({}, ...hooks) as WebhookSettings;
  const settings = { failurePolicy, namespaceSelector, objectSelector, timeoutSeconds };
  const has = (name: keyof AdmissionHooks<KubeObject>): boolean => hooks.some((each) => each[name]);
  const [group, word] = [kind.group.replaceAll('.', '-'), kind.kind.toLowerCase()];
  const webhook = (
    type: AdmissionWebhook['type'],
    verb: string,
    operations: AdmissionWebhook['operations'],
  ): AdmissionWebhook => ({
    ...{ type, kind, hooks, operations, settings },
    name: `${verb[0]}${word}.${kind.version}.${kind.group || 'core'}`,
    path: `/${verb}-${group}-${kind.version}-${word}`,
  });
  const deletions = has('validateDelete') ? (['DELETE'] as const) : [];
  return [
    webhook('Mutating', 'mutate', has('default') ? operations : []),
    webhook('Validating', 'validate', [...(has('validate') ? operations : []), ...deletions]),
  ].filter((each) => each.operations.length > 0);
}

import type { SubscriptionConfig } from '../../types/olm/index.js';
import { listOf, Refusal } from '../refusal.js';
import type { ParsedCsv } from './csv.js';

/** The one target that stands for every namespace. */
export const allNamespaces = '';

/** Where and how a bundle is installed. */
export interface Placement {
  readonly namespace: string;
  /** The namespaces that the operator watches. */
  readonly targets: readonly string[];
  readonly config?: SubscriptionConfig | undefined;
  /** Makes the generated names that two installs could both want differ by namespace. They then differ from v1's. */
  readonly uniqueNames?: boolean;
  /** Where OLM v0 and v1 differ in an operator's rights or its pods, follows v0. */
  readonly asV0?: boolean;
  /** Lets each Deployment that serves webhooks ask the server who a caller is, and what that one may do. */
  readonly reviewsCallers?: boolean;
  /** The name of the operator's OperatorCondition, if it has one. */
  readonly conditionName?: string | undefined;
  /** By Deployment: the authority, in base64, that its webhooks' callers trust. */
  readonly caBundles?: ReadonlyMap<string, string>;
  /** Turns the conversion webhooks off, for CRDs that are about to outlive them. */
  readonly retiring?: boolean | undefined;
  /** Further annotations for a Deployment's pods. */
  podAnnotations?(deployment: string): Record<string, string>;
}

export function watchesAll({ targets }: Pick<Placement, 'targets'>): boolean {
  return targets.includes(allNamespaces);
}

function supportedModes({ spec }: ParsedCsv): string[] {
  return spec.installModes.filter(({ supported }) => supported).map(({ type }) => type);
}

/** With no OperatorGroup, an operator watches all namespaces if it can, and otherwise its own. */
export function defaultTargets(csv: ParsedCsv, namespace: string): string[] {
  return [supportedModes(csv).includes('AllNamespaces') ? allNamespaces : namespace];
}

export function assertModeSupported(csv: ParsedCsv, placement: Placement): void {
  const supported = supportedModes(csv);
  const lacking = modesNeeded(placement).find((mode) => !supported.includes(mode));
  if (!lacking) return;
  const targets = watchesAll(placement) ? 'all namespaces' : listOf(placement.targets);
  throw new Refusal(
    'UnsupportedOperatorGroup',
    `${csv.metadata.name} cannot watch ${targets}, which takes install mode ${lacking}; ` +
      `choose target namespaces that fit a mode it supports: ${listOf(supported)}.`,
  );
}

function modesNeeded({ namespace, targets }: Placement): string[] {
  if (watchesAll({ targets })) return ['AllNamespaces'];
  const own = targets.includes(namespace);
  if (targets.length === 1) return [own ? 'OwnNamespace' : 'SingleNamespace'];
  return own ? ['MultiNamespace', 'OwnNamespace'] : ['MultiNamespace'];
}

import { step, type Change, type KubeEvent, type Subject } from '../../index.js';
import type { CatalogSource } from '../../types/olm/index.js';

const stateOf = ({ status }: CatalogSource): string | undefined => status?.connectionState?.lastObservedState;
const failing = 'TRANSIENT_FAILURE';

/** Emits an Event when the stored status starts or stops saying that a catalog fails. A restart therefore emits none. */
export function catalogEvents(): Subject<Change<CatalogSource>, KubeEvent> {
  return step('catalog Events', (change: Change<CatalogSource>): KubeEvent | undefined => {
    if (change.type !== 'updated') return undefined;
    const { object, old } = change;
    const { reason = 'CatalogFailed', message = 'The catalog cannot be read.' } = object.status ?? {};
    if (stateOf(object) === failing && stateOf(old) !== failing) return { object, type: 'Warning', reason, message };
    if (stateOf(object) !== 'READY' || stateOf(old) !== failing) return undefined;
    return { object, type: 'Normal', reason: 'CatalogRecovered', message: 'The catalog can be read again.' };
  });
}

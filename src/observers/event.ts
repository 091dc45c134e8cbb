import { observer, type Observer } from '../graph/observer.js';
import type { EventRecorder } from '../kube/events.js';
import type { KubeObject } from '../types/object.js';

/** Something that a person wants to find in `kubectl describe`. */
export interface KubeEvent {
  readonly object: KubeObject;
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

export function eventObserver(recorder: EventRecorder): Observer<KubeEvent> {
  return observer<KubeEvent>('record Event', ({ object, type, reason, message }) => {
    if (type === 'Warning') recorder.warning(object, reason, message);
    else recorder.normal(object, reason, message);
  });
}

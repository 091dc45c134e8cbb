import { map, sampleTime, timer, type SchedulerLike } from 'rxjs';
import type { Contact } from '../../cloudevents/index.js';
import { RetryQueue, source, step, type Output, type Write } from '../../index.js';
import { GatherContact, type ContactSources, type GatheredContact } from './gather-contact.js';
import { contactConfigMap, contactPace, nextContactRecord } from './rules/contact-record.js';

/** However many clusters are first heard, or fall silent, within this time, they cost one write. */
const batchInterval = 2_000;

export interface ContactRecordOptions extends ContactSources {
  /** The source's id, which is the queue's one key. */
  readonly id: string;
  readonly changes: Output<Contact>;
  readonly scheduler: SchedulerLike;
}

/** Stores when each cluster was last heard, for `weir status --clusters`. Nothing in the hub depends on it. */
export function wireContactRecord(options: ContactRecordOptions): Output<Write> {
  const { id, namespace, changes, scheduler } = options;
  const backoff = { first: 5_000, max: contactPace.refresh };
  const queue = new RetryQueue('contact record', { backoff, deadline: 30_000, scheduler });
  const toId = map<unknown, string>(() => id);
  source('contact timer', timer(0, contactPace.refresh, scheduler)).to(queue, toId);
  changes.to(queue, toId, sampleTime(batchInterval, scheduler));
  return queue.to(new GatherContact(options)).to(
    step('compare contact', ({ stored, heard, now }: GatheredContact): Write | undefined => {
      const record = nextContactRecord(id, stored, heard, now);
      return record && { verb: 'apply', object: contactConfigMap(record, namespace) };
    }),
  );
}

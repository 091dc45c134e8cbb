import { delayAt } from '../../graph/time.js';
import type { Metadata } from '../codec.js';
import type { Cause } from './spec-events.js';
import { orderOf, type Seen } from './status-order.js';
import type { Pace, ResourceRecord } from './store.js';
import { UnknownResources } from './unknown-resources.js';

/** A resource for which the source awaits a status. */
interface Pending {
  since: number;
  due: number;
  tries: number;
  /** What was last sent, or is about to be: a version, or a delete. */
  sent?: number | 'delete';
  cause?: Cause;
  /** When `probe` last asked for its status. */
  probedAt?: number;
  /** Why it cannot be sent as it is. It then does not count towards the cluster's silence. */
  refusal?: string | undefined;
}

/** What to send to a cluster now. */
export interface Round {
  send: string[];
  /** The status resync to ask for: an empty hash fetches that status, and an empty list fetches them all. */
  hashes: { resourceID: string; statusHash: string }[] | undefined;
  unknown: string[];
}

export interface ReceivedState extends Seen {
  id: string;
  metadata: Metadata;
  /** Whether it answers a probe or a delete. */
  isAnswer: boolean;
  isOurs: boolean;
}

/** Every so many probes ask for everything, to find unknown resources that no resync has shown. */
const probesPerFullResync = 60;
/** For how long a deleted resource is watched, since a late spec brings it back at OCM's agent. */
const deletedMemory = 600_000;

/**
 * What a source knows of one cluster, and what it should send next. The protocol has no acknowledgements, so whatever is
 * sent stays pending until a status answers it. No I/O and no clock: callers bring the records and the time.
 */
export class ClusterState {
  /** Unknown until the cluster has answered, or has failed to. */
  silent: boolean | undefined;
  /** The value of `silent` that was last emitted. */
  announced: boolean | undefined;
  readonly unknown = new UnknownResources();
  /** The resource that was heard of longest ago comes first. */
  readonly #seen = new Map<string, Seen>();
  readonly #pending = new Map<string, Pending>();
  readonly #deletedAt = new Map<string, number>();
  /** The ids that `probe` wants the next round to ask about. */
  readonly #toProbe = new Set<string>();
  #answeredAt = -Infinity;
  #nextProbe: number;
  #probes = 0;
  #resync = true;
  #fullResync: boolean;

  /** With no processed status to go by, the store may have been restored under new ids, so the first round asks for every status. */
  constructor(
    records: readonly ResourceRecord[],
    now: number,
    private readonly pace: Pace,
  ) {
    this.#nextProbe = now + pace.probe;
    this.#fullResync = !records.some(({ statusHash }) => statusHash);
  }

  /** When the cluster last sent anything, on the callers' clock. */
  get answeredAt(): number | undefined {
    return this.#answeredAt === -Infinity ? undefined : this.#answeredAt;
  }

  get idle(): boolean {
    return this.#seen.size + this.#pending.size + this.#deletedAt.size === 0;
  }

  isDue(now: number): boolean {
    return this.#resync || now >= this.#nextProbe || this.#pending.size + this.unknown.size > 0;
  }

  /** Whether a record has yet to be sent. If so, its answer is awaited from now on. */
  wants({ id, version, deleting, statusHash }: ResourceRecord, again: boolean, now: number): boolean {
    const sent = this.#pending.get(id)?.sent;
    const held = this.#seen.has(id) ? this.#seen.get(id)!.version === version : Boolean(statusHash);
    const covered = deleting ? sent === 'delete' : version > 0 && (sent === undefined ? held : sent === version);
    if (covered && !again) return false;
    Object.assign(this.#expect(id, now), {
      due: now + this.pace.retry,
      tries: 0,
      sent: deleting ? 'delete' : version,
      refusal: undefined,
    });
    return true;
  }

  /**
   * Schedules a request for this status in the next round, unless a recent one is unanswered. Returns whether it did.
   */
  probe(id: string, now: number): boolean {
    const isAwaited = this.#pending.has(id);
    const pending = this.#expect(id, now);
    if (now - (pending.probedAt ?? -Infinity) < this.pace.retry) return false;
    if (!isAwaited) pending.cause = 'liveness';
    pending.probedAt = now;
    this.#toProbe.add(id);
    return true;
  }

  /** Notes a send, and returns why it was asked for. */
  sending(id: string, sent: number | 'delete', now: number): Cause {
    const pending = this.#expect(id, now);
    const { cause } = pending;
    pending.sent = sent;
    if (cause !== 'liveness') pending.cause = undefined;
    if (sent === 'delete') this.#deletedAt.set(id, now);
    else this.#deletedAt.delete(id);
    return cause;
  }

  /** Returns whether the refusal is a new one. */
  refused(id: string, refusal: string): boolean {
    const pending = this.#pending.get(id);
    if (!pending || pending.refusal === refusal) return false;
    pending.refusal = refusal;
    return true;
  }

  refusalOf(id: string): string | undefined {
    return this.#pending.get(id)?.refusal;
  }

  /** The store has nothing to send, so no status is awaited. */
  release(id: string): void {
    this.#pending.delete(id);
  }

  /** Any event may have been lost while there was no connection, so all that is pending is due. */
  reconnected(): void {
    this.#resync = true;
    for (const pending of this.#pending.values()) pending.due = -Infinity;
  }

  /** Takes the versions that an agent holds, and returns the ids to send. */
  receiveVersions(held: Map<string, number>, records: Iterable<ResourceRecord>, now: number): string[] {
    this.#answered(now);
    this.#resync = true;
    const send: string[] = [];
    for (const { id, version, deleting } of records) {
      const theirs = held.get(id);
      held.delete(id);
      if (theirs === version && version > 0 && !deleting) {
        this.#pending.delete(id);
        continue;
      }
      // An agent that starts empty also starts a new series of sequence ids.
      if (theirs === undefined) this.#seen.delete(id);
      const cause = (theirs ?? 0) > version && version > 0 ? 'reset' : 'resync';
      this.#pending.set(id, { since: now, due: now + this.pace.retry, tries: 0, cause });
      send.push(id);
    }
    this.unknown.relist(held);
    return send;
  }

  /**
   * Says whether a status is new to the store, whether it may be older than one that came before, and whether its resource
   * must be sent, or asked about, because of it.
   */
  receiveStatus(
    received: ReceivedState,
    record: ResourceRecord | undefined,
    now: number,
  ): { isNew: boolean; isLate?: boolean; reply?: 'send' | 'probe' } {
    this.#answered(now);
    const { id, sequence, hash, version } = received;
    const last = this.#seen.get(id);
    const verdict = orderOf(last, received, received.isAnswer);
    if (verdict === 'outOfOrder') {
      const first = last!.outOfOrder === undefined;
      if (first || sequence < last!.outOfOrder!) last!.outOfOrder = sequence;
      if (!record) return { isNew: false };
      this.#expect(id, now);
      return { isNew: false, isLate: true, ...(first && { reply: record.deleting ? 'send' : 'probe' }) };
    }
    if (verdict === 'accept' && (record || this.#deletedAt.has(id))) {
      this.#seen.delete(id);
      this.#seen.set(record?.id ?? id, { sequence, hash, version });
    }
    if (!record) return { isNew: false, ...(this.#receiveUnknown(received, now) && { reply: 'send' }) };

    const reply = this.#reconcile(record, version, now) ? 'send' : undefined;
    // A status equal to the processed one is still new if another was accepted in between.
    const processed = hash === record.statusHash && version === record.version && (!last || last.hash === hash);
    return { isNew: !processed && (verdict === 'accept' || !record.statusHash || version === undefined), reply };
  }

  round(records: readonly ResourceRecord[], now: number): Round {
    const periodic = now >= this.#nextProbe;
    const full = periodic || this.#resync;
    const halfQuiet = now - this.pace.silence / 2;
    if (periodic) this.#beginPeriod(records, now);
    // An agent may drop one spec silently. Asking for another status keeps its cluster from counting as silent.
    const liveness = periodic || (!this.silent && this.#isQuietSince(halfQuiet)) ? this.#probeOldest(records, now) : [];
    if (full) {
      for (const { id, deleting, statusHash } of records) if (deleting || !statusHash) this.#expect(id, now);
    }

    const overdue = [...this.#pending].filter(([, { due }]) => due <= now);
    // An unanswered probe suggests that the agent restarted empty and its resync was lost, so check every resource.
    if (overdue.some(([, { cause }]) => cause === 'liveness')) for (const { id } of records) this.#expect(id, now);
    for (const [, pending] of overdue) {
      pending.due = now + delayAt({ first: this.pace.retry, max: this.pace.probe }, ++pending.tries + 1);
      if (pending.cause === 'liveness') pending.cause = undefined;
    }
    if (this.#isQuietSince(now - this.pace.silence)) this.silent = true;

    const ids = overdue.map(([id]) => id);
    const probes = full ? this.unknown.unverified() : [...new Set([...ids, ...liveness, ...this.#toProbe])];
    const hashes = this.#fullResync ? [] : this.#hashes(full ? records : [], probes);
    this.#toProbe.clear();
    this.#resync = false;
    // A silent cluster gets one spec for each round. That is enough to make an agent that is alive but empty answer.
    const send = this.silent && ids.length > 0 ? [ids[overdue[0]![1].tries % ids.length]!] : ids;
    return { send, hashes, unknown: this.unknown.withdrawable(records, now, this.pace) };
  }

  /** Until this is called, each round asks for every status again, since the request may not have reached the broker. */
  fullResyncSent(): void {
    this.#fullResync = false;
  }

  #hashes(records: readonly ResourceRecord[], probes: readonly string[]): Round['hashes'] {
    const hashes = [
      ...records.map(({ id, statusHash = '' }) => ({
        resourceID: id,
        statusHash: this.#pending.has(id) || this.#toProbe.has(id) ? '' : statusHash,
      })),
      ...probes.map((id) => ({ resourceID: id, statusHash: '' })),
    ];
    return hashes.length > 0 ? hashes : undefined;
  }

  #isQuietSince(time: number): boolean {
    return (
      this.#answeredAt <= time && [...this.#pending.values()].some(({ since, refusal }) => since <= time && !refusal)
    );
  }

  #beginPeriod(records: readonly ResourceRecord[], now: number): void {
    this.#nextProbe = now + this.pace.probe;
    this.#fullResync ||= ++this.#probes % probesPerFullResync === 0;
    for (const [id, at] of this.#deletedAt) if (now - at > deletedMemory) this.#deletedAt.delete(id);
    const known = new Set(records.map(({ id }) => id));
    for (const id of this.#seen.keys()) if (!known.has(id) && !this.#deletedAt.has(id)) this.#seen.delete(id);
  }

  /** Asks for the status that is oldest. An agent that has restarted empty cannot give it, and so is found out. */
  #probeOldest(records: readonly ResourceRecord[], now: number): string[] {
    const confirmed = new Set(records.filter((record) => record.statusHash && !record.deleting).map(({ id }) => id));
    const oldest =
      [...confirmed].find((id) => !this.#seen.has(id)) ?? [...this.#seen.keys()].find((id) => confirmed.has(id));
    if (oldest === undefined || this.#pending.has(oldest)) return [];
    this.#expect(oldest, now).cause = 'liveness';
    return [oldest];
  }

  /** Compares the version that the agent holds with the record, and returns whether to send at once. */
  #reconcile({ id, version, deleting, statusHash }: ResourceRecord, held: number | undefined, now: number): boolean {
    if (deleting ? held === undefined : held === version) {
      this.#pending.delete(id);
      return false;
    }
    const lost = held === undefined;
    const ahead = !lost && !deleting && held > version && version > 0;
    // An older version is expected while the newer one is on its way, or is held back by the store.
    if (!lost && !ahead && !deleting && !statusHash) return false;
    const pending = this.#expect(id, now);
    if (ahead) pending.cause = 'reset';
    return lost || pending.sent === undefined;
  }

  #receiveUnknown({ id, version, metadata, isOurs }: ReceivedState, now: number): boolean {
    if (version === undefined || !isOurs) {
      this.unknown.forget(id);
      this.#pending.delete(id);
      return false;
    }
    const cameBack = this.#deletedAt.has(id) && !this.unknown.withdrawn(id);
    this.unknown.note(id, { version, metadata: { name: metadata.name ?? id }, ...(cameBack && { withdrawn: true }) });
    if (cameBack) this.#expect(id, now);
    return cameBack;
  }

  #answered(now: number): void {
    if (this.silent) this.reconnected();
    this.silent = false;
    this.#answeredAt = now;
  }

  #expect(id: string, now: number): Pending {
    let pending = this.#pending.get(id);
    if (!pending) this.#pending.set(id, (pending = { since: now, due: now + this.pace.retry, tries: 0 }));
    return pending;
  }
}

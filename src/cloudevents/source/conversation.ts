import { delayAt } from '../../graph/time.js';
import type { Metadata } from '../codec.js';
import type { Cause } from './spec-events.js';
import { judgeStatus, type Seen } from './status-order.js';
import type { Pace, ResourceRecord } from './store.js';
import { Strays } from './strays.js';

/** An answer that the agent owes. */
interface Question {
  since: number;
  due: number;
  tries: number;
  /** What was last sent, or is about to be: a version, or a delete. */
  sent?: number | 'delete';
  cause?: Cause;
  /** Why it cannot be sent as it is. The agent is not to blame for that silence. */
  refusal?: string | undefined;
}

export interface Round {
  send: string[];
  /** The status resync to ask for: an empty hash fetches that status, and an empty list fetches them all. */
  hashes: { resourceID: string; statusHash: string }[] | undefined;
  strays: string[];
}

export interface Heard extends Seen {
  id: string;
  metadata: Metadata;
  /** Whether it answers a probe or a delete. */
  isAnswer: boolean;
  isOurs: boolean;
}

/** Every so many probes ask for everything, to find strays that no resync has shown. */
const probesPerAudit = 60;
/** For how long a deleted resource is watched, since a late spec brings it back at OCM's agent. */
const linger = 600_000;

/**
 * What a source knows of one cluster, and what it should say next. The protocol has no acknowledgements, so whatever is
 * sent stays a question until a status answers it. No I/O and no clock: callers bring the records and the time.
 */
export class Conversation {
  /** Unknown until the cluster has answered, or has failed to. */
  silent: boolean | undefined;
  readonly strays = new Strays();
  /** The resource that was heard of longest ago comes first. */
  readonly #seen = new Map<string, Seen>();
  readonly #questions = new Map<string, Question>();
  readonly #deletedAt = new Map<string, number>();
  #heardAt = -Infinity;
  #nextProbe: number;
  #probes = 0;
  #resync = true;
  #audit: boolean;

  /** With no processed status to go by, the store may have been restored under new ids, so the first round is an audit. */
  constructor(
    records: readonly ResourceRecord[],
    now: number,
    private readonly pace: Pace,
  ) {
    this.#nextProbe = now + pace.probe;
    this.#audit = !records.some(({ statusHash }) => statusHash);
  }

  get idle(): boolean {
    return this.#seen.size + this.#questions.size + this.#deletedAt.size === 0;
  }

  isDue(now: number): boolean {
    return this.#resync || now >= this.#nextProbe || this.#questions.size + this.strays.size > 0;
  }

  /** Whether a record has yet to be sent. If so, its answer is awaited from now on. */
  wants({ id, version, deleting, statusHash }: ResourceRecord, again: boolean, now: number): boolean {
    const sent = this.#questions.get(id)?.sent;
    const held = this.#seen.has(id) ? this.#seen.get(id)!.version === version : Boolean(statusHash);
    const covered = deleting ? sent === 'delete' : version > 0 && (sent === undefined ? held : sent === version);
    if (covered && !again) return false;
    Object.assign(this.#ask(id, now), {
      due: now + this.pace.retry,
      tries: 0,
      sent: deleting ? 'delete' : version,
      refusal: undefined,
    });
    return true;
  }

  /** Notes a send, and returns why it was asked for. */
  sending(id: string, sent: number | 'delete', now: number): Cause {
    const question = this.#ask(id, now);
    const { cause } = question;
    question.sent = sent;
    if (cause !== 'liveness') question.cause = undefined;
    if (sent === 'delete') this.#deletedAt.set(id, now);
    else this.#deletedAt.delete(id);
    return cause;
  }

  /** Returns whether that is news. */
  refused(id: string, refusal: string): boolean {
    const question = this.#questions.get(id);
    if (!question || question.refusal === refusal) return false;
    question.refusal = refusal;
    return true;
  }

  refusalOf(id: string): string | undefined {
    return this.#questions.get(id)?.refusal;
  }

  /** The store has nothing to send, so no answer is owed. */
  release(id: string): void {
    this.#questions.delete(id);
  }

  /** Anything may have been lost in between. */
  reconnected(): void {
    this.#resync = true;
    for (const question of this.#questions.values()) question.due = -Infinity;
  }

  /** Takes the versions that an agent holds, and returns the ids to send. */
  heardVersions(held: Map<string, number>, records: Iterable<ResourceRecord>, now: number): string[] {
    this.#hear(now);
    this.#resync = true;
    const send: string[] = [];
    for (const { id, version, deleting } of records) {
      const theirs = held.get(id);
      held.delete(id);
      if (theirs === version && version > 0 && !deleting) {
        this.#questions.delete(id);
        continue;
      }
      // An agent that starts empty also starts a new series of sequence ids.
      if (theirs === undefined) this.#seen.delete(id);
      const cause = (theirs ?? 0) > version && version > 0 ? 'reset' : 'resync';
      this.#questions.set(id, { since: now, due: now + this.pace.retry, tries: 0, cause });
      send.push(id);
    }
    this.strays.relist(held);
    return send;
  }

  /** Says whether a status is news for the store, and whether its resource must be sent, or asked about, because of it. */
  heardStatus(
    heard: Heard,
    record: ResourceRecord | undefined,
    now: number,
  ): { news: boolean; reply?: 'send' | 'probe' } {
    this.#hear(now);
    const { id, sequence, hash, version } = heard;
    const last = this.#seen.get(id);
    const verdict = judgeStatus(last, heard, heard.isAnswer);
    if (verdict === 'doubt') {
      const first = last!.doubt === undefined;
      if (first || sequence < last!.doubt!) last!.doubt = sequence;
      if (!record) return { news: false };
      this.#ask(id, now);
      return { news: false, ...(first && { reply: record.deleting ? 'send' : 'probe' }) };
    }
    if (verdict === 'accept' && (record || this.#deletedAt.has(id))) {
      this.#seen.delete(id);
      this.#seen.set(record?.id ?? id, { sequence, hash, version });
    }
    if (!record) return { news: false, ...(this.#heardStray(heard, now) && { reply: 'send' }) };

    const reply = this.#reconcile(record, version, now) ? 'send' : undefined;
    // A status equal to the processed one is still news if another was accepted in between.
    const processed = hash === record.statusHash && version === record.version && (!last || last.hash === hash);
    return { news: !processed && (verdict === 'accept' || !record.statusHash || version === undefined), reply };
  }

  round(records: readonly ResourceRecord[], now: number): Round {
    const periodic = now >= this.#nextProbe;
    const full = periodic || this.#resync;
    const halfQuiet = now - this.pace.silence / 2;
    if (periodic) this.#beginPeriod(records, now);
    // One resource that an agent drops without a word must not make its whole cluster look silent.
    const liveness =
      periodic || (!this.silent && this.#isQuietSince(halfQuiet)) ? this.#askForSignOfLife(records, now) : [];
    if (full) {
      for (const { id, deleting, statusHash } of records) if (deleting || !statusHash) this.#ask(id, now);
    }

    const overdue = [...this.#questions].filter(([, { due }]) => due <= now);
    // An agent that lacks one resource it once had has probably lost them all, and its own resync with them.
    if (overdue.some(([, { cause }]) => cause === 'liveness')) for (const { id } of records) this.#ask(id, now);
    for (const [, question] of overdue) {
      question.due = now + delayAt({ first: this.pace.retry, max: this.pace.probe }, ++question.tries + 1);
      if (question.cause === 'liveness') question.cause = undefined;
    }
    if (this.#isQuietSince(now - this.pace.silence)) this.silent = true;

    const ids = overdue.map(([id]) => id);
    const hashes = this.#audit
      ? []
      : this.#hashes(full ? records : [], full ? this.strays.unverified() : [...ids, ...liveness]);
    this.#resync = this.#audit = false;
    // One spec is enough to find out whether a silent cluster is an agent with nothing to report.
    const send = this.silent && ids.length > 0 ? [ids[overdue[0]![1].tries % ids.length]!] : ids;
    return { send, hashes, strays: this.strays.ripe(records, now, this.pace) };
  }

  #hashes(records: readonly ResourceRecord[], probes: readonly string[]): Round['hashes'] {
    const hashes = [
      ...records.map(({ id, statusHash = '' }) => ({
        resourceID: id,
        statusHash: this.#questions.has(id) ? '' : statusHash,
      })),
      ...probes.map((id) => ({ resourceID: id, statusHash: '' })),
    ];
    return hashes.length > 0 ? hashes : undefined;
  }

  #isQuietSince(time: number): boolean {
    return (
      this.#heardAt <= time && [...this.#questions.values()].some(({ since, refusal }) => since <= time && !refusal)
    );
  }

  #beginPeriod(records: readonly ResourceRecord[], now: number): void {
    this.#nextProbe = now + this.pace.probe;
    this.#audit ||= ++this.#probes % probesPerAudit === 0;
    for (const [id, at] of this.#deletedAt) if (now - at > linger) this.#deletedAt.delete(id);
    const known = new Set(records.map(({ id }) => id));
    for (const id of this.#seen.keys()) if (!known.has(id) && !this.#deletedAt.has(id)) this.#seen.delete(id);
  }

  /** Asks after the resource that was heard of longest ago: if the agent has lost any, it has lost that one. */
  #askForSignOfLife(records: readonly ResourceRecord[], now: number): string[] {
    const confirmed = new Set(records.filter((record) => record.statusHash && !record.deleting).map(({ id }) => id));
    const oldest =
      [...confirmed].find((id) => !this.#seen.has(id)) ?? [...this.#seen.keys()].find((id) => confirmed.has(id));
    if (oldest === undefined || this.#questions.has(oldest)) return [];
    this.#ask(oldest, now).cause = 'liveness';
    return [oldest];
  }

  /** Compares the version that the agent holds with the record, and returns whether to send at once. */
  #reconcile({ id, version, deleting, statusHash }: ResourceRecord, held: number | undefined, now: number): boolean {
    if (deleting ? held === undefined : held === version) {
      this.#questions.delete(id);
      return false;
    }
    const lost = held === undefined;
    const ahead = !lost && !deleting && held > version && version > 0;
    // An older version is expected while the newer one is on its way, or is held back by the store.
    if (!lost && !ahead && !deleting && !statusHash) return false;
    const question = this.#ask(id, now);
    if (ahead) question.cause = 'reset';
    return lost || question.sent === undefined;
  }

  #heardStray({ id, version, metadata, isOurs }: Heard, now: number): boolean {
    if (version === undefined || !isOurs) {
      this.strays.forget(id);
      this.#questions.delete(id);
      return false;
    }
    const cameBack = this.#deletedAt.has(id) && !this.strays.condemned(id);
    this.strays.note(id, { version, metadata: { name: metadata.name ?? id }, ...(cameBack && { condemned: true }) });
    if (cameBack) this.#ask(id, now);
    return cameBack;
  }

  #hear(now: number): void {
    if (this.silent) this.reconnected();
    this.silent = false;
    this.#heardAt = now;
  }

  #ask(id: string, now: number): Question {
    let question = this.#questions.get(id);
    if (!question) this.#questions.set(id, (question = { since: now, due: now + this.pace.retry, tries: 0 }));
    return question;
  }
}

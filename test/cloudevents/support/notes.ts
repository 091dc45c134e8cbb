import { hash } from 'node:crypto';
import { z } from 'zod';
import type { AgentStore, Codec, ReceivedSpec, ReceivedStatus, SourceStore } from '../../../src/cloudevents/index.js';

const Note = z.object({ text: z.string() });
const Seen = z.object({ seen: z.string().optional(), gone: z.boolean().optional() });
export type Note = z.output<typeof Note>;
export type Seen = z.output<typeof Seen>;

/** The smallest data type there can be: a text, and the text that an agent has. */
export const notes: Codec<Note, Seen> = {
  dataType: 'dev.example.v1.notes',
  parseSpec: (data) => Note.parse(data),
  parseStatus: (data) => Seen.parse(data),
  hash: (status) => hash('sha256', JSON.stringify(status)),
  deleted: () => ({ gone: true }),
  isDeleted: (status) => status.gone === true,
};

class Filled {
  name = 'notes';
  synced = true;
  whenSynced = Promise.resolve();
}

interface Row {
  version: number;
  text: string;
  deleting?: boolean;
  statusHash?: string | undefined;
  seen?: string | undefined;
}

/** A source's database. It outlives its clients. */
export class HubNotes extends Filled implements SourceStore<Note> {
  readonly rows = new Map<string, Map<string, Row>>();
  reads = 0;

  on(cluster: string) {
    return this.rows.get(cluster) ?? this.rows.set(cluster, new Map()).get(cluster)!;
  }

  put(cluster: string, id: string, text: string, version = (this.on(cluster).get(id)?.version ?? 0) + 1) {
    this.on(cluster).set(id, { version, text });
    return { cluster, id };
  }

  remove(cluster: string, id: string) {
    this.on(cluster).get(id)!.deleting = true;
    return { cluster, id };
  }

  process({ cluster, id, version, status, hash, deleted }: ReceivedStatus<Seen>) {
    const row = this.on(cluster).get(id)!;
    if (deleted && row.deleting) this.on(cluster).delete(id);
    else if (deleted) row.statusHash = row.seen = undefined;
    else if (version === row.version) Object.assign(row, { statusHash: hash, seen: status.seen });
  }

  clusters() {
    return [...this.rows].filter(([, rows]) => rows.size > 0).map(([cluster]) => cluster);
  }

  list(cluster: string) {
    return [...(this.rows.get(cluster) ?? [])].map(([id, row]) => ({ id, ...row }));
  }

  find(cluster: string, id: string) {
    const row = this.rows.get(cluster)?.get(id);
    return row && { id, ...row };
  }

  read(cluster: string, id: string) {
    this.reads++;
    const { version, text, deleting } = this.on(cluster).get(id)!;
    return deleting ? { version, deleting } : { version, spec: { text } };
  }
}

/** An agent's database. */
export class ClusterNotes extends Filled implements AgentStore<Seen> {
  readonly rows = new Map<string, { version: number; text: string; source: string; metadata?: { name?: string } }>();

  carryOut({ id, spec, version, source, metadata }: ReceivedSpec<Note>) {
    if (spec) this.rows.set(id, { version, source, metadata, text: spec.text });
    else this.rows.delete(id);
  }

  list() {
    return [...this.rows].map(([id, { version }]) => ({ id, version }));
  }

  find(id: string) {
    return this.rows.get(id);
  }

  read(id: string) {
    const row = this.rows.get(id);
    return row && { ...row, status: { seen: row.text } };
  }
}

import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { freePort } from './loopback.js';
import { ensurePrograms, mosquitto, type ProgramOptions } from './programs.js';
import { startServer } from './server.js';
import { terminate, tetheredFolder, type TetheredFolder } from './tether.js';

export interface BrokerOptions extends ProgramOptions {
  /** Lines of Mosquitto's configuration, in place of `allow_anonymous true`. */
  settings?: readonly string[];
}

/** Mosquitto on a loopback port. It keeps nothing across a restart, and dies with this process. */
export class Broker {
  #process: ChildProcess | undefined;
  #configs = 0;

  private constructor(
    private readonly program: string,
    private readonly folder: TetheredFolder,
    readonly port: number,
  ) {}

  static async start({ settings = ['allow_anonymous true'], ...options }: BrokerOptions = {}): Promise<Broker> {
    const programs = await ensurePrograms(mosquitto, options);
    const broker = new Broker(
      programs.mosquitto,
      await tetheredFolder(join(tmpdir(), 'weir-broker-')),
      await freePort(),
    );
    // Started by root, it would otherwise become a user who cannot read its own files.
    const lines = [
      `user ${userInfo().username}`,
      'set_tcp_nodelay true',
      `listener ${broker.port} 127.0.0.1`,
      ...settings,
    ];
    await writeFile(broker.#path('mosquitto.conf'), lines.join('\n') + '\n');
    await broker.restart();
    return broker;
  }

  /** The content of a configuration file for this broker, which serves a source and its agents alike. */
  config(source = 'hub'): { brokerHost: string; topics: Record<string, string> } {
    return {
      brokerHost: `127.0.0.1:${this.port}`,
      topics: {
        sourceEvents: `sources/${source}/clusters/+/sourceevents`,
        agentEvents: `sources/${source}/clusters/+/agentevents`,
      },
    };
  }

  /** Writes a file for `--cloudevents-config`, and returns its path. */
  async writeConfig(content: object = this.config()): Promise<string> {
    const path = this.#path(`cloudevents-${++this.#configs}.yaml`);
    await writeFile(path, JSON.stringify(content, undefined, 2));
    return path;
  }

  async kill(): Promise<void> {
    if (this.#process) await terminate(this.#process);
  }

  /** On the same port. */
  async restart(): Promise<void> {
    await this.kill();
    const ready = async (): Promise<void> => {
      const socket = connect(this.port, '127.0.0.1');
      await once(socket, 'connect');
      socket.destroy();
    };
    this.#process = await startServer(this.program, ['-c', this.#path('mosquitto.conf')], {
      log: this.#path('log'),
      ready,
    });
  }

  async stop(): Promise<void> {
    await this.kill();
    await this.folder.remove();
  }

  #path(name: string): string {
    return join(this.folder.path, name);
  }
}

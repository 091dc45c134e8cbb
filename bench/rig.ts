import { execFile, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import PQueue from 'p-queue';
import { Manager, observer, type Kind, type KubeObject } from '../src/index.js';
import { ControlPlane, eventually } from '../src/testing/index.js';
import { spawnTethered } from '../src/testing/tether.js';
import { servedKinds } from '../src/types/served.js';
import { memoryOf } from './usage.js';

const weir = join(import.meta.dirname, '../dist/cli/main.js');

export interface AuditedRequest {
  verb: string;
  requestURI: string;
  objectRef?: { resource: string; subresource?: string };
}

export interface RigOptions {
  /** Without the audit log, `requests` cannot be called. */
  audit?: boolean;
  /** Kinds or paths, in place of Weir's CRDs. */
  crds?: readonly (Kind | string)[];
}

/**
 * A fresh control plane. Whatever is measured runs as one account, whose requests the API server writes to its audit
 * log, so Weir and its peers pay the same for being counted.
 */
export class Rig {
  #counted = 0;
  readonly #processes: ChildProcess[] = [];

  private constructor(
    readonly plane: ControlPlane,
    readonly folder: string,
    readonly kubeconfig: string,
  ) {}

  static async use<T>(
    work: (rig: Rig) => Promise<T>,
    { audit = true, crds = servedKinds }: RigOptions = {},
  ): Promise<T> {
    const folder = await mkdtemp(join(tmpdir(), 'weir-bench-'));
    const rules = [{ level: 'Metadata', users: ['system:serviceaccount:default:measured'] }];
    const policy = {
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      omitStages: ['ResponseStarted', 'ResponseComplete'],
      rules,
    };
    await writeFile(join(folder, 'policy.json'), JSON.stringify(policy));
    const auditArgs = [
      `--audit-policy-file=${join(folder, 'policy.json')}`,
      `--audit-log-path=${join(folder, 'audit.log')}`,
    ];
    const plane = await ControlPlane.start({ crds, apiServerArgs: audit ? auditArgs : [] });
    await plane.kubectl(['create', 'serviceaccount', 'measured']);
    await plane.kubectl([
      'create',
      'clusterrolebinding',
      'measured',
      '--clusterrole=cluster-admin',
      '--serviceaccount=default:measured',
    ]);
    const rig = new Rig(plane, folder, await plane.kubeconfigFor('default', 'measured'));
    try {
      return await work(rig);
    } finally {
      for (const child of rig.#processes) child.kill('SIGKILL');
      await plane.stop();
      await rm(folder, { recursive: true });
    }
  }

  /** The measured account's requests since the last call. */
  async requests(): Promise<AuditedRequest[]> {
    const lines = (await readFile(join(this.folder, 'audit.log'), 'utf8')).split('\n').slice(this.#counted, -1);
    this.#counted += lines.length;
    return lines.map((line) => JSON.parse(line));
  }

  /** Runs a command of the built `weir` to its end. */
  async weir(...args: string[]): Promise<string> {
    return (await promisify(execFile)(process.execPath, [weir, ...args], { maxBuffer: Infinity })).stdout;
  }

  /** Starts the built `weir run`, and returns once it leads with its caches synced. */
  async startWeir(args: string[] = [], nodeArgs: string[] = []): Promise<RunningWeir> {
    const flags = [
      '--kubeconfig',
      this.kubeconfig,
      '--leader-elect',
      '--metrics-bind-address=127.0.0.1:0',
      '--health-probe-bind-address=127.0.0.1:0',
    ];
    const child = spawnTethered(process.execPath, [...nodeArgs, weir, 'run', ...flags, ...args], {});
    this.#processes.push(child);
    const running = new RunningWeir(child);
    await eventually(() => running.log.includes('"Started"') && running.log.includes('"Leading'));
    return running;
  }

  async kubectlApply(file: string): Promise<void> {
    await this.plane.kubectl(['--kubeconfig', this.kubeconfig, 'apply', '--server-side', '-f', file]);
  }

  async save(name: string, objects: object[]): Promise<string> {
    await writeFile(join(this.folder, name), JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));
    return join(this.folder, name);
  }

  async namespace(name: string): Promise<string> {
    await this.plane.client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    return name;
  }

  /** As the administrator, 16 at a time. */
  async applyAll(objects: KubeObject[]): Promise<void> {
    await new PQueue({ concurrency: 16 }).addAll(
      objects.map((object) => async () => void (await this.plane.client.apply(object))),
    );
  }

  /** The seconds from the start of `trigger` until `count` objects have passed the test. It watches, and never polls. */
  async timeUntil<T extends KubeObject>(
    kind: Kind<T>,
    count: number,
    test: (object: T) => boolean,
    trigger: () => Promise<unknown>,
  ): Promise<number> {
    const manager = new Manager({ client: this.plane.client, log: 'silent' });
    const passed = new Set<string | undefined>();
    const reached = new Promise<void>((resolve) => {
      const note = ({ object }: { object: T }): void => {
        if (test(object) && passed.add(object.metadata.uid).size === count) resolve();
      };
      manager.informer(kind).to(observer('count', note));
    });
    await manager.start();
    const late = once(AbortSignal.timeout(30 * 60_000), 'abort').then(() =>
      Promise.reject(new Error(`Only ${passed.size} of ${count}.`)),
    );
    const began = performance.now();
    await Promise.all([trigger(), Promise.race([reached, late])]);
    const took = (performance.now() - began) / 1000;
    await manager.stop();
    return took;
  }
}

export class RunningWeir {
  log = '';

  constructor(readonly child: ChildProcess) {
    child.stderr!.setEncoding('utf8').on('data', (text) => (this.log += text));
  }

  url(server: 'metrics' | 'probes'): string {
    return new RegExp(`"url":"([^"]+)","msg":"Serving ${server}"`).exec(this.log)![1];
  }

  /** In MiB. */
  resident(): number {
    return memoryOf(this.child.pid!, 'VmRSS');
  }

  /** In MiB, since the process began, as Linux recorded it. */
  peakResident(): number {
    return memoryOf(this.child.pid!, 'VmHWM');
  }

  /** The most that resident memory rose during the work, in MiB, sampled five times a second. */
  async growthDuring(work: () => Promise<unknown>): Promise<number> {
    const before = this.resident();
    let peak = before;
    const sample = (): unknown => (peak = Math.max(peak, this.resident()));
    const timer = setInterval(sample, 200);
    await work().finally(() => clearInterval(timer));
    sample();
    return peak - before;
  }

  async stop(): Promise<void> {
    this.child.kill('SIGTERM');
    await once(this.child, 'exit');
  }
}

import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { z } from 'zod';
import { Client } from '../kube/client.js';
import type { Manager } from '../runtime/manager.js';
import type { ControllerProgram } from '../runtime/program.js';
import type { CustomResourceDefinition } from '../types/builtin.js';
import { findCondition } from '../types/conditions.js';
import type { CustomKind } from '../types/custom-kind.js';
import type { KubeObject } from '../types/object.js';
import { ApiRelay } from './api-relay.js';
import { ApiServer } from './api-server.js';
import { startControllerManager, type ControllerManager, type ControllerManagerOptions } from './controller-manager.js';
import { rollOutDeployments, type StandIn, type StandInOptions } from './deployment-stand-in.js';
import { Etcd } from './etcd.js';
import { eventually } from './eventually.js';
import { controllerManagerProgram, controlPlanePrograms, ensurePrograms, type ProgramOptions } from './programs.js';
import { runProgram, type RunOptions } from './run-program.js';
import { tetheredFolder, type TetheredFolder } from './tether.js';

/** A kind from `defineKind`, a CRD, or the path of a manifest file or of a folder of them. */
export type CrdSource = Pick<CustomKind, 'crd'> | KubeObject | string;

export interface ControlPlaneOptions extends ProgramOptions {
  /** Installed, and established, before `start` returns. */
  crds?: readonly CrdSource[];
  /** Further flags for kube-apiserver, which override the defaults. */
  apiServerArgs?: readonly string[];
}

export interface KubeconfigOptions {
  /** Defaults to the API server's. Give a relay's port to go through it. */
  port?: number;
  /** Defaults to the administrator's. */
  token?: string;
  namespace?: string;
}

const crdPath = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

/**
 * A real etcd and kube-apiserver on loopback, with RBAC. Both programs and all their files are gone after `stop`, and
 * when this process ends in any way. There is no kubelet, so no pod runs. Until `startControllerManager`, nothing is
 * garbage collected, and a deleted namespace stays in Terminating.
 */
export class ControlPlane {
  /** The path of a kubeconfig for the administrator. */
  readonly kubeconfig: string;
  /** The administrator's. */
  readonly client: Client;
  private kubeconfigs = 0;
  private readonly helpers: (() => Promise<void>)[] = [];

  private constructor(
    /** The kubectl that `kubectl()` runs. */
    readonly kubectlPath: string,
    private readonly files: TetheredFolder,
    private readonly etcd: Etcd,
    private readonly apiServer: ApiServer,
    private readonly programOptions: ProgramOptions,
  ) {
    this.kubeconfig = this.writeKubeconfig();
    this.client = new Client({ kubeconfig: this.kubeconfig, fieldManager: 'admin' });
  }

  /** Finds the programs, or installs them on first use, and returns when the API server is ready. */
  static async start(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
    const programs = await ensurePrograms(controlPlanePrograms, options);
    for (let attempt = 1; ; attempt++) {
      const files = await tetheredFolder(join(tmpdir(), 'weir-'));
      let etcd, apiServer;
      try {
        etcd = await Etcd.start(programs.etcd, files.path);
        const args = [`--etcd-servers=${etcd.url}`, ...(options.apiServerArgs ?? [])];
        apiServer = await ApiServer.start(programs['kube-apiserver'], files.path, args);
        const plane = new ControlPlane(programs.kubectl, files, etcd, apiServer, options);
        await plane.installCrds(options.crds ?? []);
        return plane;
      } catch (error) {
        await apiServer?.stop();
        await etcd?.stop();
        await files.remove();
        // Another process can take a port between our choosing it and the server's binding it.
        if (attempt === 3 || !String(error).includes('address already in use')) throw error;
      }
    }
  }

  /** A private folder that goes when the control plane does. */
  get folder(): string {
    return this.files.path;
  }

  get port(): number {
    return this.apiServer.port;
  }

  get url(): string {
    return `https://127.0.0.1:${this.port}`;
  }

  /** The administrator's bearer token. */
  get token(): string {
    return this.apiServer.token;
  }

  /** The PEM certificates that a client must trust. */
  get certificateAuthority(): string {
    return this.apiServer.tls.cert;
  }

  /** The variables that point kubectl, and any controller, at this control plane and away from the user's own files. */
  get env(): Record<string, string> {
    return { KUBECONFIG: this.kubeconfig, KUBECACHEDIR: join(this.folder, 'kubectl-cache'), KUBERC: 'off' };
  }

  /** Runs kubectl as the administrator and returns its output. `stdin` is text, or an object or a list to send as JSON. */
  kubectl(args: readonly string[], stdin: string | object = ''): Promise<string> {
    const input = Array.isArray(stdin) ? { apiVersion: 'v1', kind: 'List', items: stdin } : stdin;
    const options = { env: { ...process.env, ...this.env }, maxBuffer: Infinity };
    return new Promise((resolve, reject) => {
      const child = execFile(this.kubectlPath, args, options, (error, stdout, stderr) => {
        if (error) reject(new Error(`kubectl ${args.join(' ')}: ${stderr.trim() || error.message}`));
        else resolve(stdout);
      });
      // kubectl may exit without reading its input; its exit code tells how it went.
      child.stdin!.on('error', () => {}).end(typeof input === 'string' ? input : JSON.stringify(input));
    });
  }

  /** Applies CRDs, and waits until each is established and discovery lists it. */
  async installCrds(sources: readonly CrdSource[]): Promise<void> {
    const install = async (source: CrdSource): Promise<string[]> => {
      if (typeof source === 'string') {
        const applied = await this.kubectl(['apply', '--server-side', '--force-conflicts', '-o', 'name', '-f', source]);
        return applied.match(/(?<=^customresourcedefinition\S*\/)\S+/gm) ?? [];
      }
      const crd = 'crd' in source ? source.crd() : source;
      await this.client.apply(crd, { fieldManager: 'control-plane' });
      return [crd.metadata.name];
    };
    const names = (await Promise.all(sources.map(install))).flat();
    for (const name of names) await eventually(() => this.assertServed(name));
  }

  /**
   * Installs a program's CRDs, roles and webhooks, and runs it in this process with only those rights. It resolves when
   * the webhooks are in force. The program stops when the control plane does.
   */
  run<Flags extends z.ZodObject>(program: ControllerProgram<Flags>, options: RunOptions<Flags> = {}): Promise<Manager> {
    const plane = {
      client: this.client,
      folder: this.folder,
      tls: this.apiServer.tls,
      installCrds: this.installCrds.bind(this),
      kubeconfigFor: this.kubeconfigFor.bind(this),
      onStop: (stop: () => Promise<void>) => void this.helpers.push(stop),
    };
    return runProgram(plane, program, options);
  }

  /** Writes another kubeconfig for this control plane, and returns its path. */
  writeKubeconfig({ port = this.port, token = this.token, namespace }: KubeconfigOptions = {}): string {
    const name = 'weir-local';
    const authority = Buffer.from(this.certificateAuthority).toString('base64');
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': name,
      clusters: [{ name, cluster: { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': authority } }],
      users: [{ name, user: { token } }],
      contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    };
    const path = join(this.folder, `kubeconfig${this.kubeconfigs++ || ''}`);
    writeFileSync(path, JSON.stringify(config, null, 2), { mode: 0o600 });
    return path;
  }

  /** A token of an existing ServiceAccount, good for a day. */
  async tokenFor(namespace: string, account: string): Promise<string> {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
    const answer = await this.apiServer.request('POST', path, { spec: { expirationSeconds: 86_400 } });
    return (JSON.parse(answer) as { status: { token: string } }).status.token;
  }

  /** The path of a kubeconfig that holds the rights of an existing ServiceAccount, and no others. */
  async kubeconfigFor(namespace: string, account: string): Promise<string> {
    return this.writeKubeconfig({ token: await this.tokenFor(namespace, account), namespace });
  }

  /** Starts a relay in front of the API server, which records requests and injects faults. */
  async relay(options: Omit<KubeconfigOptions, 'port'> = {}): Promise<ApiRelay> {
    const kubeconfigAt = (port: number): string => this.writeKubeconfig({ ...options, port });
    const relay = await ApiRelay.start({ port: this.port, tls: this.apiServer.tls, kubeconfigAt });
    this.helpers.push(() => relay.close());
    return relay;
  }

  /** Starts a stand-in that marks each Deployment as rolled out. */
  rollOutDeployments(options?: StandInOptions): StandIn {
    const standIn = rollOutDeployments(this.client, options);
    this.helpers.push(() => standIn.stop());
    return standIn;
  }

  /**
   * Starts kube-controller-manager, and installs it on first use. Install CRDs first: its garbage collector looks for
   * new kinds only every 30 s.
   */
  async startControllerManager(options: ControllerManagerOptions = {}): Promise<ControllerManager> {
    const programs = await ensurePrograms(controllerManagerProgram, this.programOptions);
    const manager = await startControllerManager(programs['kube-controller-manager'], this, options);
    this.helpers.push(() => manager.stop());
    return manager;
  }

  /** @internal Stops every program, relay, stand-in and controller manager that this control plane has started. */
  async stopHelpers(): Promise<void> {
    await Promise.all(this.helpers.splice(0).map((stop) => stop()));
  }

  /** Kills the API server, runs `whileDown`, and starts it again on the same port. Its watch history starts anew. */
  async restartApiServer(whileDown?: () => unknown): Promise<void> {
    await this.apiServer.stop();
    try {
      await whileDown?.();
    } finally {
      await this.apiServer.start();
    }
  }

  /**
   * Drops etcd's history. The API server goes on serving old versions from its own cache until it restarts, unless it
   * runs with `--watch-cache=false`.
   */
  compact(): Promise<void> {
    return this.etcd.compact();
  }

  /** Remembers every stored object, and returns a function that puts them all back. No finalizer or webhook delays it. */
  async checkpoint(): Promise<() => Promise<void>> {
    const snapshot = await this.etcd.snapshot();
    return async () => {
      await this.etcd.restore(snapshot);
      await rm(this.env.KUBECACHEDIR!, { recursive: true, force: true });
    };
  }

  async stop(): Promise<void> {
    await this.stopHelpers();
    await this.client.close();
    await this.apiServer.stop();
    await this.etcd.stop();
    await this.files.remove();
  }

  private async assertServed(name: string): Promise<void> {
    const get = async <T>(path: string): Promise<T> => JSON.parse(await this.apiServer.request('GET', path)) as T;
    const { spec, status } = await get<CustomResourceDefinition>(`${crdPath}/${name}`);
    if (findCondition(status?.conditions, 'Established')?.status !== 'True') {
      throw new Error(`CRD ${name} is not established: ${JSON.stringify(status?.conditions)}`);
    }
    for (const version of spec.versions.filter(({ served }) => served)) {
      const { resources } = await get<{ resources: { name: string }[] }>(`/apis/${spec.group}/${version.name}`);
      if (!resources.some((resource) => resource.name === spec.names.plural)) throw new Error(`${name} is not served`);
    }
  }
}

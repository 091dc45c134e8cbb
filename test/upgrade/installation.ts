import { expect } from 'chai';
import { createHash } from 'node:crypto';
import type { ControlPlane } from '../../src/testing/index.js';
import { eventually, freePort, run, start, type Started } from '../support/index.js';
import type { Release } from './releases.js';

export const slices = 'resourceslices.eno.azure.io';

/** Every kind that the upgrade suites have Weir store or apply. */
const storedKinds = [
  slices,
  'subscriptions,installplans,clusterserviceversions,customresourcedefinitions',
  'configmaps,secrets,services,serviceaccounts,deployments',
  'roles,rolebindings,clusterroles,clusterrolebindings,validatingwebhookconfigurations',
].join(',');

/** One Weir on one cluster, reached only by its command line and by kubectl. */
export class Installation {
  #release: Release;
  #process: Started | undefined;

  constructor(
    readonly plane: ControlPlane,
    readonly namespace: string,
    private readonly args: string[],
  ) {}

  /** Stops the version that runs, if any, applies this one's CRDs, and starts it. Returns once it has nothing to do. */
  async install(release: Release) {
    await this.stop();
    this.#release = release;
    await this.plane.installCrds(release.crds);
    const [probes, metrics] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    const addresses = ['--health-probe-bind-address', probes, '--metrics-bind-address', metrics];
    const args = [...release.command, ...this.args, '--kubeconfig', this.plane.kubeconfig, ...addresses];
    this.#process = start(process.execPath, args);
    await eventually(async () => (await fetch(`http://${probes}/readyz`)).ok);
    this.idle = () => eventually(() => assertIdle(metrics));
    await this.idle();
  }

  idle = async () => {};

  async stop() {
    await this.#process?.stop();
  }

  get log() {
    return this.#process?.output ?? '';
  }

  kubectl(args: string[], stdin?: string | object) {
    return this.plane.kubectl(['--namespace', this.namespace, ...args], stdin);
  }

  /** Undefined for an object that is not there. */
  async get(...what: string[]) {
    const text = await this.kubectl(['get', ...what, '--ignore-not-found', '-o', 'json']);
    return text ? JSON.parse(text) : undefined;
  }

  async names(kind: string) {
    const { items = [] } = (await this.get(kind)) ?? {};
    return items.map(({ metadata }) => metadata.name);
  }

  apply(content: string | object) {
    return this.kubectl(['apply', '--server-side', '-f', '-'], content);
  }

  /** Applies what a command of the installed version prints. */
  async applyOutput(args: string[], stdin?: string) {
    const line = [...this.#release.command, ...args, '--namespace', this.namespace];
    const { code, stdout, stderr } = await run(process.execPath, line, { stdin });
    expect(code, stderr).to.equal(0);
    await this.apply(stdout);
  }

  /** Applies a set, and waits until that generation is ready. */
  async putSet(name: string, items: object[], flags: string[] = []) {
    await this.applyOutput(
      ['slice', '-', '--name', name, ...flags],
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    );
    await this.setIsReady(name);
  }

  setIsReady(name: string) {
    return eventually(async () => {
      const { metadata, status } = await this.get(slices, name);
      const ready = status.conditions.find(({ type }) => type === 'Ready');
      expect([status.observedGeneration, ready.status], ready.message).to.eql([metadata.generation, 'True']);
    });
  }

  operatorIsAt(name: string, version: string) {
    return eventually(async () => {
      const { status } = await this.get('subscription', name);
      const installedCSV = `${name}.v${version}`;
      expect(status, JSON.stringify(status?.conditions)).to.include({ state: 'AtLatestKnown', installedCSV });
      expect((await this.get('csv', installedCSV)).status.phase).to.equal('Succeeded');
    });
  }

  /**
   * Each object's UID and generation, and a digest of all but its metadata and status. That covers pod templates, keys,
   * certificates and CA bundles.
   */
  async inventory(): Promise<Record<string, string>> {
    const { items } = await this.get(storedKinds, '--all-namespaces');
    const entries = items
      // An upgrade may change Weir's own CRDs, and the rest here belongs to Kubernetes.
      .filter(
        ({ metadata: { name, namespace, labels } }) =>
          !/\.(operators\.coreos\.com|eno\.azure\.io|multicluster\.x-k8s\.io)$/.test(name) &&
          namespace !== 'kube-system' &&
          !labels?.['kubernetes.io/bootstrapping'],
      )
      .map(({ kind, metadata, status, ...content }) => [
        `${kind} ${metadata.namespace ?? ''}/${metadata.name}`,
        [
          metadata.uid,
          `generation ${metadata.generation}`,
          createHash('sha256').update(JSON.stringify(content)).digest('hex').slice(0, 12),
          metadata.deletionTimestamp ?? 'not deleted',
        ].join(', '),
      ]);
    return Object.fromEntries(entries);
  }
}

async function assertIdle(address: string) {
  const text = await (await fetch(`http://${address}/metrics`)).text();
  const work = text.match(/^workqueue_(depth|unfinished_work_seconds)\{.*/gm);
  expect(work.filter((line) => !line.endsWith(' 0'))).to.eql([]);
}

/** After a failed test, shows the end of each log. */
export function showLogsOnFailure(installations: () => Installation[]) {
  afterEach(function () {
    if (this.currentTest.state === 'failed') for (const each of installations()) console.log(each?.log.slice(-3000));
  });
}

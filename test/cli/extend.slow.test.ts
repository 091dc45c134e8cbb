import { expect } from 'chai';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMap, Deployment, findCondition } from '../../src/index.js';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { tenant } from '../olm/support/weir.js';
import { freshCheckout, shell } from '../package/checkout.js';
import { eventually, freePort, root, run, start, startWeir, temporaryFolder, useCluster } from '../support/index.js';

/** A folder as the kubelet mounts a ConfigMap: each key is a symlink, and there is no package.json or node_modules. */
function mounted(files) {
  const folder = temporaryFolder();
  mkdirSync(join(folder, '..2030_01_01'));
  symlinkSync('..2030_01_01', join(folder, '..data'));
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(folder, '..2030_01_01', name), text);
    symlinkSync(join('..data', name), join(folder, name));
  }
  return folder;
}

const example = (name) => readFileSync(join(root, 'examples', name, `${name}.ts`), 'utf8');

/** Each object says in an annotation what the extension is to do with it. */
const obedient = `
import { observer, Subject, TerminalError } from 'kube-weir';
import { hold } from 'kube-weir/controllers';
import { map } from 'rxjs';

class Obedient extends Subject {
  handle(event, context) {
    const order = (event.subscription ?? event.head).metadata.annotations?.order;
    if (order === 'hold') return hold('Ordered', 'It was told to wait.', { after: 200 });
    if (order === 'throw') throw new TerminalError('It was told to fail.');
    if (order === 'hang') return new Promise(() => {});
    return this.emit(event, context);
  }
}

class Label extends Subject {
  handle(event, context) {
    for (const { metadata } of event.objects) metadata.labels = { ...metadata.labels, transformed: 'yes' };
    return this.emit(event, context);
  }
}

export default async ({ subscriptions, slices }) => {
  await new Promise(setImmediate);
  subscriptions.gate(new Obedient('hop orders'));
  subscriptions.transform(new Label());
  slices.gate(new Obedient('set orders'));
  const print = observer('print results', (line) => console.log(line));
  subscriptions.results.to(print, map(({ subscription: { metadata, status } }) => metadata.namespace + ' ' + status.state));
  slices.results.to(print, map(({ head }) => head.metadata.namespace + ' has a result for ' + head.metadata.name));
};
`;

describe('--extend, in the built command', function () {
  this.timeout(300_000);
  let main;
  before(async () => {
    const checkout = freshCheckout();
    symlinkSync(join(root, 'node_modules'), join(checkout, 'node_modules'));
    await shell('node scripts/build.js --cli', checkout);
    main = join(checkout, 'dist/cli/main.js');
  });
  const weir = (args, files) => {
    const flags = Object.keys(files).flatMap((name) => (name.startsWith('lib') ? [] : ['--extend', name]));
    return run(process.execPath, [main, ...args, ...flags], { cwd: mounted(files) });
  };

  describe('weir graph', () => {
    const gate = (name, type = '') => `
      import { step } from 'kube-weir';
      export default ({ subscriptions }${type}) => subscriptions.gate(step('${name}', (hop${type}) => hop));`;

    it('draws what JavaScript and TypeScript files add, in the order of the flags', async () => {
      const files = { 'c.js': gate('first'), 'b.mjs': gate('second'), 'a.ts': gate('third', ': any') };
      const { code, stdout, stderr } = await weir(['graph', '-o', 'dot'], {
        ...files,
        'freeze.ts': example('change-freeze'),
      });
      expect([code, stderr]).to.deep.equal([0, '']);
      for (const edge of ['"first" -> "second"', '"second" -> "third"', '"third" -> "ChangeFreeze"'])
        expect(stdout).to.include(edge);
    });

    it("gives an extension, and the files that it imports, the command's own modules", async () => {
      const { stdout, stderr } = await weir(['graph'], {
        'lib.ts': `export { Manager, Subject } from 'kube-weir'; export type Unused = 1;`,
        'lib-rx.js': `export { Observable } from 'rxjs'; export { pairwise } from 'rxjs/operators';`,
        'same.ts': `
          import { Manager, Subject, type Unused } from './lib.js';
          import { Observable, pairwise } from './lib-rx.js';
          import { WaitForApproval } from 'kube-weir/controllers';
          import { SourceClient } from 'kube-weir/cloudevents';
          export default ({ manager, slices: { results } }) => console.log(
            manager instanceof Manager, results instanceof Subject, results.pipe(pairwise()) instanceof Observable,
            manager.graph.vertices().some((vertex) => vertex instanceof WaitForApproval), SourceClient.name);`,
      });
      expect(stdout.split('\n')[0], stderr).to.equal('true true true true SourceClient');
    });

    it("knows RxJS's operators, though they are bundled", async () => {
      const { stderr } = await weir(['graph'], {
        'lossy.js': `
          import { observer, RetryQueue } from 'kube-weir';
          import { take } from 'rxjs';
          export default () => new RetryQueue('keys').to(observer('work', () => {}), take(1));`,
      });
      expect(stderr).to.include("RxJS's take could lose the retry");
    });

    for (const flags of [['--agent'], ['--controllers', 'slices']]) {
      it(`warns of a gate on Subscriptions under ${flags.join(' ')}, and adds the rest`, async () => {
        const { code, stdout, stderr } = await weir(['graph', ...flags], { 'obedient.js': obedient });
        expect(code, stderr).to.equal(0);
        expect(stderr).to.include('The gate \\"hop orders\\" has no effect in this process');
        expect(stdout).to.include('"set orders"').and.not.include('"hop orders"');
      });
    }
  });

  describe('weir run', () => {
    const cluster = useCluster('weir');
    let controller, metrics, ui;
    before(async () => {
      cluster.plane.rollOutDeployments();
      [metrics, ui] = [await freePort(), await freePort()];
      const cwd = mounted({ 'obedient.js': obedient, 'mirror.ts': example('registry-mirror') });
      const addresses = [`--metrics-bind-address=${metrics}`, `--ui-bind-address=${ui}`];
      const args = [
        'run',
        '--kubeconfig',
        cluster.kubeconfig,
        ...addresses,
        '--extend=obedient.js',
        '--extend=mirror.ts',
      ];
      controller = start(process.execPath, [main, ...args], { cwd });
      await controller.waitFor(/"Started"/);
    });
    after(() => controller?.stop('SIGKILL'));

    /** A namespace with a Subscription and a set, which both carry this order. */
    async function ordering(order) {
      const user = await tenant(cluster, [join(root, 'examples/greeter-operator')]);
      const { namespace } = user;
      const annotations = { order };
      await cluster.client.create({
        apiVersion: 'operators.coreos.com/v1alpha1',
        kind: 'Subscription',
        metadata: { name: 'greeter', namespace, annotations },
        spec: { name: 'greeter-operator', channel: 'stable', source: 'catalog', sourceNamespace: namespace },
      });
      const manifest = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'plain', namespace } });
      await cluster.client.create({
        apiVersion: ResourceSlice.apiVersion,
        kind: ResourceSlice.kind,
        metadata: { name: 'app', namespace, annotations },
        spec: { resources: [{ manifest }] },
      });
      const headSays = (check) =>
        eventually(async () => {
          const ready = findCondition((await user.get(ResourceSlice, 'app')).status.conditions, 'Ready');
          check(expect(`${ready.status} ${ready.reason}: ${ready.message}`).to);
        });
      const applied = async () =>
        [...(await user.names(Deployment)), ...(await user.names(ConfigMap))].filter(
          (name) => !name.startsWith('catalog'),
        );
      return { ...user, headSays, applied };
    }

    it('shows a hold on the Subscription and the head, and goes on when it ends', async () => {
      const user = await ordering('hold');
      expect((await user.raised('greeter', 'InstallPlanPending', /It was told to wait\./)).reason).to.equal('Ordered');
      await user.headSays((it) => it.equal('False Ordered: It was told to wait.'));
      expect(await user.applied()).to.deep.equal([]);

      await user.annotate('greeter', { order: null });
      await user.patch(ResourceSlice, 'app', { metadata: { annotations: { order: null } } });
      await user.installed('greeter', 'greeter-operator.v0.1.0');
      await user.headSays((it) => it.match(/^True/));
    });

    it('names a subject that throws, in the status of that object', async () => {
      const user = await ordering('throw');
      const { reason } = await user.raised('greeter', 'InstallPlanFailed', /hop orders failed: It was told to fail\./);
      expect(reason).to.equal('ExtensionFailed');
      await user.headSays((it) => it.match(/^False Failed: 1 error:\nset orders failed: It was told to fail\./));
      expect(await user.applied()).to.deep.equal([]);
    });

    it('names one that hangs, and meanwhile installs others, transformed', async () => {
      const [stuck, free] = [await ordering('hang'), await ordering('none')];
      await free.installed('greeter', 'greeter-operator.v0.1.0');
      const { metadata, spec } = await free.get(Deployment, 'greeter-operator');
      expect(metadata.labels.transformed).to.equal('yes');
      expect(spec.template.spec.containers[0].image).to.equal('mirror.example.com/pause:3.10');
      await controller.waitFor(new RegExp(`^${free.namespace} AtLatestKnown$`, 'm'));
      await controller.waitFor(new RegExp(`^${free.namespace} has a result for app$`, 'm'));

      await stuck.raised('greeter', 'InstallPlanFailed', /hop orders failed: Not finished within 10000 ms/);
      await stuck.headSays((it) =>
        it.match(/^False Failed: 1 error:\nset orders failed: Not finished within 10000 ms/),
      );
      expect(await stuck.applied()).to.deep.equal([]);
    });

    it('shows the added subjects in the metrics and on the live page', async () => {
      const read = async (port, path) => (await fetch(`http://127.0.0.1:${port}${path}`)).text();
      const scraped = await read(metrics, '/metrics');
      expect(scraped).to.match(/^weir_vertex_errors_total\{vertex="hop orders",role="subject"\} [1-9]/m);
      expect(scraped).to.match(/^controller_runtime_reconcile_timeouts_total\{controller="slices"\} [1-9]/m);
      expect(await read(ui, '/state')).to.include('"registry mirror"');
    });

    it('stops cleanly, although a subject never returned', async () => {
      const { code, stderr } = await controller.stop();
      expect(code, stderr).to.equal(0);
    });
  });

  it('weir demo shows a hold, and goes on to its suggestions', async () => {
    const cwd = temporaryFolder();
    const gate = `import { Subject } from 'kube-weir';
      import { hold } from 'kube-weir/controllers';
      class Closed extends Subject { handle = () => hold('Closed', 'Come back later.'); }
      export default ({ subscriptions }) => subscriptions.gate(new Closed());`;
    writeFileSync(join(cwd, 'closed.js'), gate);
    const address = `127.0.0.1:${await freePort()}`;
    const demo = startWeir(['demo', '--extend=closed.js', `--metrics-bind-address=${address}`], { cwd });
    try {
      await demo.waitFor(/UpgradePending \(InstallPlanPending: Come back later\.\)[^]*Press Ctrl-C/);
      const metrics = await (await fetch(`http://${address}/metrics`)).text();
      expect(metrics).to.include('weir_subscriptions{state="UpgradePending",reason="Closed"} 1');
    } finally {
      await demo.stop('SIGINT');
    }
  }).timeout(180_000);

  it('weir demo passes extensions to its controller', async () => {
    const { code, stdout, output } = await weir(['demo', '--exit'], { 'obedient.js': obedient });
    expect(code, output).to.equal(0);
    expect(stdout).to.match(/^operators AtLatestKnown$/m);
  });
});

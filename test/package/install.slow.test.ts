import { expect } from 'chai';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { publint } from 'publint';
import { formatMessage } from 'publint/utils';
import { root, temporaryFolder } from '../support/index.js';
import { describePackaging, freshCheckout, packed, shell } from './checkout.js';

const program = `
import { createRequire } from 'node:module';
import { CacheLookup, ConcurrencyLimit, Deployment, Manager, observer, RetryQueue, Secret, StatusFold, step, WriteBuffer } from 'kube-weir';
import { hold, type Extension } from 'kube-weir/controllers';
import { ControlPlane, Recorder, TestSource } from 'kube-weir/testing';

const manager = new Manager();
const lookup = new CacheLookup(manager.informer(Deployment).cache);
// @ts-expect-error The types have arrived if a wrong edge is refused.
lookup.to(observer('secrets', (secret: Secret) => void secret));

export default (({ subscriptions }) => subscriptions.gate(step('wait', (hop) => (hop.from ? undefined : hop)))) satisfies Extension;
hold('Imported', '');

const loaded = Object.keys(createRequire(import.meta.url).cache).filter((path) => /mqtt|grpc|client-node/.test(path));
const { SourceClient } = await import('kube-weir/cloudevents');
const classes = [ConcurrencyLimit, RetryQueue, StatusFold, WriteBuffer, ControlPlane, Recorder, TestSource, SourceClient];
console.log(JSON.stringify({ loaded, classes: classes.map(({ name }) => name) }));
`;

describePackaging('the package', () => {
  async function worksWhenInstalledFrom(spec) {
    const project = temporaryFolder();
    writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
    writeFileSync(join(project, 'main.ts'), program);
    await shell(`npm install --no-audit --no-fund ${spec}`, project);
    expect(await shell('npx --no weir demo --exit', project)).to.include('AtLatestKnown');

    const tsc = `node ${root}/node_modules/typescript/bin/tsc --strict --module nodenext --target es2023 --types node`;
    expect(JSON.parse(await shell(`${tsc} main.ts && node main.js`, project))).to.deep.equal({
      loaded: [],
      classes: 'ConcurrencyLimit RetryQueue StatusFold WriteBuffer ControlPlane Recorder TestSource SourceClient'.split(
        ' ',
      ),
    });
  }

  it('passes publint', async () => {
    const tarball = new Uint8Array(readFileSync(await packed())).buffer;
    const { messages, pkg } = await publint({ pack: { tarball }, level: 'warning' });
    expect(messages.map((message) => formatMessage(message, pkg))).to.deep.equal([]);
  });

  it('runs the demo, and imports with its types, when installed from `npm pack`', async () => {
    await worksWhenInstalledFrom(await packed());
  });

  it('does the same when installed from a git URL', async () => {
    const checkout = freshCheckout();
    const commit = 'git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm test';
    await shell(`git init -q && git add -A && ${commit}`, checkout);
    await worksWhenInstalledFrom(`git+file://${checkout}`);
  });

  it('runs the demo with `npm start` alone in a fresh clone', async () => {
    expect(await shell('npm start -- --exit', freshCheckout())).to.include('AtLatestKnown');
  });

  it('runs a suite with `npm test` alone in a fresh clone', async () => {
    const output = await shell('npm test -- test/testing/deployment-stand-in.test.ts', freshCheckout());
    expect(output).to.include('2 passing');
  });
});

import { expect } from 'chai';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quoted } from '../../src/cli/shell-word.js';
import { bundleFiles, folderOf, greeter, packageYaml } from '../olm/catalog/support/fixtures.js';
import { useChromium } from '../support/browser.js';
import { eventually, mosquitto, run, runWeir, startWeir, usePrograms } from '../support/index.js';

/** Starts the demo for a user who has a kubeconfig of their own, and does in a shell what the demo says to, or `only` some of it. */
async function follow(args, check, only = /./) {
  const own = join(folderOf({ config: 'not to be read: [' }), 'config');
  const demo = startWeir(['demo', ...args], { env: { KUBECONFIG: own } });
  try {
    await demo.waitFor(/Press Ctrl-C/, 600_000);
    const [setUp, kubeconfig] = /^ {2}export KUBECONFIG=(\S+) .*$/m.exec(demo.stdout);
    const shell = async (line) => {
      const { code, stdout, output } = await run('/bin/sh', ['-c', `${setUp}\n${line}`], { env: { KUBECONFIG: own } });
      expect(code, `${line}\n${output}`).to.equal(0);
      return stdout;
    };
    const outputs = [];
    for (const [, line] of demo.stdout.matchAll(/^ {2}# .*\n {2}(.*)$/gm))
      if (only.test(line)) outputs.push(await shell(line));
    await check({ demo, outputs, shell });

    expect(await demo.stop('SIGINT')).to.include({ code: 0, stderr: '' });
    expect(existsSync(dirname(kubeconfig))).to.equal(false);
    expect(readFileSync(own, 'utf8')).to.equal('not to be read: [');
  } finally {
    await demo.stop('SIGKILL');
  }
}

describe('weir demo', function () {
  this.timeout(900_000);

  it('installs the example, serves the live page, and each thing it suggests works as printed', () =>
    follow([], async ({ demo, outputs, shell }) => {
      expect(demo.stdout).to.contain('a stand-in marks Deployments as rolled out');
      expect(outputs).to.have.length(6);
      expect(outputs.at(-1)).to.contain('Channel preview');
      const [status, listing, repaired, upgraded] = outputs;
      expect(status).to.contain('✓ ClusterServiceVersion greeter-operator.v0.1.0: Succeeded');
      expect(listing).to.contain('resourceslice.eno.azure.io/operator-greeter-operator');
      expect(repaired).to.match(/^greeter-operator +1\/1/m);
      expect(upgraded).to.contain('✓ ClusterServiceVersion greeter-operator.v0.2.0: Succeeded');
      await demo.waitFor(/✓ ResourceSlice operators\/hello: Ready/);
      expect(await shell('kubectl get configmaps -o name')).to.equal('configmap/greeter-phrases\nconfigmap/hello\n');

      const page = await fetch(/The live graph: (\S+)/.exec(demo.stdout)[1]);
      expect(page.headers.get('content-type')).to.contain('text/html');
    }));

  it("installs the user's own operator, and with --exit prints the state and ends", async () => {
    const deployments = [{ name: 'own', spec: deploymentSpec }];
    const installModes = [{ type: 'OwnNamespace', supported: true }];
    const spec = { installModes, install: { strategy: 'deployment', spec: { deployments } } };
    const cwd = folderOf(bundleFiles('own', '1.0.0', { spec }));
    const { code, stdout, output } = await runWeir(['demo', '--exit', '--catalog', '.', greeter, '--package', 'own'], {
      cwd,
    });
    expect(code, output).to.equal(0);
    expect(stdout).to.contain('✓ ClusterServiceVersion own.v1.0.0: Succeeded');
    expect(stdout).to.match(/\nAtLatestKnown\n$/);
  });

  it('fails with the cause when the operator cannot be installed', async () => {
    const properties = [{ type: 'olm.package.required', value: { packageName: 'absent', versionRange: '1.x' } }];
    const catalog = folderOf({ 'c.yaml': packageYaml('needy', ['1.0.0'], { properties }) });
    const { code, stdout, stderr } = await runWeir(['demo', '--exit', '--catalog', catalog]);
    expect(code).to.equal(1);
    expect(stdout).to.match(/ResolutionFailed: .*absent/);
    expect(stderr).to.contain('needy did not install');
  });

  it('starts nothing for a package that the catalog lacks, and names those it has', async () => {
    const catalog = folderOf({ 'a.yaml': packageYaml('a'), 'b.yaml': packageYaml('b') });
    const refusal = (stderr) => ({ code: 1, stdout: '', stderr: `weir: ${stderr}. It has a, b.\n` });
    expect(await runWeir(['demo', '--catalog', catalog, '--package', 'c'])).to.include(
      refusal('The catalog has no package c'),
    );
    expect(await runWeir(['demo', '--catalog', catalog])).to.include(refusal('Choose a package with --package'));
  });

  it('quotes any path for the shell', async () => {
    const path = `/tmp/it's a "$HOME" \`x\`/*`;
    expect((await run('/bin/sh', ['-c', `printf %s ${quoted(path)}`])).stdout).to.equal(path);
  });

  describe('with --fleet', () => {
    usePrograms(mosquitto);

    it('installs on two clusters from a hub, and each thing it suggests works as printed', () =>
      follow(['--fleet'], async ({ outputs, shell }) => {
        expect(outputs).to.have.length(10);
        expect(outputs[0])
          .to.match(/ on east: Ready/)
          .and.match(/ on west: Ready/);
        expect(outputs[3]).to.contain('greeter-operator.v0.2.0: Succeeded');
        expect(await shell('kubectl get events --field-selector reason=Soaking')).to.contain('Wave 2 starts at');
        expect(outputs[4]).to.contain('greeter-operator.v0.3.0 was rolled back');
        expect(outputs[5]).to.match(/^✓ Subscription/m);
        expect(outputs[6].match(/greeter-operator 0\.2\.0: Ready/g)).to.have.length(2);
        const names = (context, kinds) => shell(`kubectl --context ${context} get ${kinds} -o name`);
        expect(await names('hub', 'deployments')).to.equal('');
        expect(await names('east', 'deployments')).to.equal('deployment.apps/greeter-operator\n');
        await eventually(async () => expect(await names('east', 'configmaps')).to.contain('configmap/hello'));
        await eventually(async () => expect(await names('west', 'deployments')).to.equal(''));
      }));

    describe('and a bad version', () => {
      const chromium = useChromium();

      it('stops it at the canary and undoes it, in the terminal and on the live page', () =>
        follow(
          ['--fleet'],
          async ({ demo, shell }) => {
            const status = await eventually(async () => {
              const tree = await shell('weir status --wait --timeout 0 2>/dev/null; echo "exit $?"');
              expect(tree).to.contain('0.1.0 on east: Ready').and.contain('RolledBack: On cluster east');
              return tree;
            });
            expect(status).to.contain('0.1.0 on west: Ready').and.contain('RolloutHeld: ').and.contain('exit 2');
            await demo.waitFor(/was rolled back/);
            expect(demo.stdout)
              .to.match(/0\.3\.0 on east: Failed[^]*memory limit[^]*v0\.3\.0 was rolled back/)
              .and.not.contain('0.3.0 on west');

            // Each delivery is a new generation of the slice that the cluster's agent keeps.
            const deliveries = (cluster) =>
              shell(`kubectl --context ${cluster} get resourceslices.eno.azure.io -A -o jsonpath={..generation}`);
            expect([await deliveries('east'), await deliveries('west')]).to.deep.equal(['3', '1']);
            const onEast = () => shell('kubectl --context east get configmaps -o name');
            expect(await onEast()).to.equal(await shell('kubectl --context west get configmaps -o name'));

            const warnings = await shell('kubectl get events --field-selector type=Warning -o jsonpath={..reason}');
            expect(warnings.split(' ')).to.include.members(['RolloutHalted', 'RolledBack']);

            const page = await chromium.browser.newPage();
            await page.goto(/Its rollouts on that page: (\S+)/.exec(demo.stdout)[1]);
            for (const hasText of ['v0.3.0 was rolled back', 'The rollout is halted'])
              await page.locator('#rollouts', { hasText }).waitFor();
            await page.close();
          },
          /"broken"/,
        ));
    });
  });
});

const deploymentSpec = {
  selector: { matchLabels: { app: 'own' } },
  template: { metadata: { labels: { app: 'own' } }, spec: { containers: [{ name: 'own', image: 'own' }] } },
};

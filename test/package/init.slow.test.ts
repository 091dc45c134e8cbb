import { expect } from 'chai';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runWeir, temporaryFolder } from '../support/index.js';
import { describePackaging, packed, shell } from './checkout.js';

describePackaging('weir init', () => {
  it('goes from the packed tarball to a project that passes its tests, and to its bundle being installed', async () => {
    const folder = temporaryFolder();
    writeFileSync(join(folder, 'package.json'), '{}');
    await shell(`npm install --no-audit --no-fund ${await packed()} && npx --no weir init shop-operator`, folder);
    // So that the project cannot lean on the copy that made it.
    await shell('rm -r node_modules package.json', folder);

    const project = join(folder, 'shop-operator');
    expect(await shell('npm install --no-audit --no-fund && npm test', project)).to.match(/pass 2\b/);
    expect(existsSync(join(project, 'node_modules/kube-weir/docs/first-controller.md'))).to.equal(true);
    expect(readFileSync(join(project, '.gitignore'), 'utf8')).to.include('node_modules');
    await shell('cp -R deploy given && npm run manifests && diff -r given deploy', project);
    await shell('npm run bundle -- --image registry.example.com/shop:1', project);
    const output = await shell('npx --no weir demo --catalog bundle --exit', project);
    expect(output).to.include('shop-operator.v0.1.0').and.include('AtLatestKnown');

    const again = await shell('npx --no weir init . 2>&1 || echo "exit $?"', project);
    expect(again).to.equal('weir: . is not empty. Choose another name.\nexit 1\n');
  });

  it('refuses a name that Kubernetes would, and makes nothing', async () => {
    const cwd = temporaryFolder();
    for (const name of ['My Operator', '1st', 'default', 'no']) {
      const { code, stderr } = await runWeir(['init', name], { cwd });
      expect([code, stderr.includes(`"${name}"`), existsSync(join(cwd, name))]).to.deep.equal([1, true, false]);
    }
  });
});

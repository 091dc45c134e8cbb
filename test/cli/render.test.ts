import { join } from 'node:path';
import { expect } from 'chai';
import { readDocuments } from '../../src/formats/documents.js';
import { root, runWeir, temporaryFolder } from '../support/index.js';

describe('weir render', () => {
  const folder = join(root, 'examples/greeter-operator/0.1.0');

  it('prints the same objects as YAML documents or as a JSON List, with none of its own marks', async () => {
    const [yaml, json] = await Promise.all(
      [[], ['-o', 'json']].map((flags) => runWeir(['render', folder, '--namespace', 'home', ...flags])),
    );
    const list = JSON.parse(json.stdout);
    expect(list).to.include({ apiVersion: 'v1', kind: 'List' });
    expect(readDocuments(yaml.stdout, 'output').map(({ value }) => value)).to.deep.equal(list.items);
    expect(list.items.find(({ kind }) => kind === 'Deployment').spec.template.metadata.annotations).to.include({
      'olm.operatorNamespace': 'home',
      'olm.targetNamespaces': '',
    });
    expect(json.stdout).to.not.match(/"weir.dev\/(shared|recreate|optional)"|aggregate-to/);
  });

  it('grants rights in the target namespace alone', async () => {
    const { stdout } = await runWeir(['render', folder, '-n', 'home', '--target-namespace', 'home', '-o', 'json']);
    const roles = JSON.parse(stdout).items.filter(({ kind }) => kind === 'Role');
    expect(roles.map(({ metadata }) => metadata.namespace)).to.deep.equal(['home']);
  });

  it('names what is wrong, and prints no objects', async () => {
    const [empty, badName] = await Promise.all([
      runWeir(['render', temporaryFolder()]),
      runWeir(['render', folder, '-n', 'Not_A_Name']),
    ]);
    for (const result of [empty, badName]) expect(result).to.include({ code: 1, stdout: '' });
    expect(empty.stderr).to.match(/manifests/);
    expect(badName.stderr).to.match(/--namespace.*lower-case/);
  });
});

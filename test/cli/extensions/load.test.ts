import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, root, runWeir, temporaryFolder } from '../../support/index.js';

describe('--extend', () => {
  it('adds both examples to the graph', async () => {
    const flags = ['change-freeze', 'registry-mirror'].flatMap((name) => [
      '--extend',
      join(root, 'examples', name, `${name}.ts`),
    ]);
    const { code, stdout, stderr } = await runWeir(['graph', ...flags]);
    expect([code, stderr]).to.deep.equal([0, '']);
    expect(stdout).to.include('["ChangeFreeze"]').and.include('["registry mirror"]');
  });

  it('is called by weir agent, with the graph that applies its sets', async () => {
    const cwd = temporaryFolder();
    const topics = {
      sourceEvents: 'sources/hub/clusters/east/sourceevents',
      agentEvents: 'sources/hub/clusters/east/agentevents',
    };
    writeFileSync(join(cwd, 'mqtt.json'), JSON.stringify({ brokerHost: `127.0.0.1:${await freePort()}`, topics }));
    // The throw ends the command before it connects to anything.
    writeFileSync(join(cwd, 'stop.js'), 'export default ({ slices }) => { throw new Error(slices.results.name); };');
    const { stderr } = await runWeir(
      ['agent', '--cloudevents-config=mqtt.json', '--cluster-name=east', '--extend=stop.js'],
      { cwd },
    );
    expect(stderr).to.equal('weir: The extension stop.js failed: set results\n');
  });

  const faults = {
    'missing.js': [undefined, /^cannot be read: there is no such file$/],
    'syntax.js': ['export default () => {\n  const = 1;\n};', /^cannot be loaded: Unexpected token.* \(line 2\)$/],
    'syntax.ts': ['\n\nlet a: = 1;', /^cannot be loaded: .*Unexpected token \(3:8\)$/],
    'named.mjs': ['export const extension = () => {};', /^has no function as its default export/],
    'throws.js': ['throw new Error("No token.");', /^cannot be loaded: No token\.$/],
    'misuse.js': [
      'export default async ({ slices }) => slices.gate(() => true);',
      /^failed: .* take an instance of a Subject/,
    ],
  };
  for (const [file, [text, message]] of Object.entries(faults)) {
    it(`fails, and says what is wrong with ${file}`, async () => {
      const cwd = temporaryFolder();
      if (text) writeFileSync(join(cwd, file), text);
      const { code, stdout, stderr } = await runWeir(['graph', '--controllers=slices', '--extend', file], { cwd });
      const opening = `weir: The extension ${file} `;
      expect([code, stdout, stderr.slice(0, opening.length)]).to.deep.equal([1, '', opening]);
      expect(stderr.slice(opening.length).trimEnd()).to.match(message);
    });
  }
});

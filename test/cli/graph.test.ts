import { expect } from 'chai';
import { runWeir } from '../support/index.js';

describe('weir graph', () => {
  const queuesIn = (mermaid) => [...mermaid.matchAll(/\[\["(.+)"\]\]/g)].map(([, name]) => name);

  it('prints every graph as Mermaid, with no kubeconfig', async () => {
    const { code, stdout, stderr } = await runWeir(['graph']);
    expect([code, stderr]).to.deep.equal([0, '']);
    expect(stdout).to.match(/^flowchart LR\n/);
    expect(queuesIn(stdout)).to.include.members(['slices', 'catalogs', 'subscriptions', 'fleet']);
  });

  it('prints only the graphs that are asked for', async () => {
    const { stdout } = await runWeir(['graph', '--controllers', 'slices', '-o', 'dot']);
    expect(stdout).to.include('"ResourceSlice.eno.azure.io" -> "slices";').and.not.include('"subscriptions"');
  });

  it("draws the agent's", async () => {
    const { stdout } = await runWeir(['graph', '--agent', '-o', 'svg']);
    expect(stdout).to.match(/^<svg [^]*<title>slices<\/title>[^]*<\/svg>\n$/);
    expect(stdout).to.include('<title>feedback timer</title>');
  });

  for (const flags of [[], ['--agent']]) {
    it(`gives each vertex a name of its own, which says what it does: ${['weir graph', ...flags].join(' ')}`, async () => {
      const { stdout } = await runWeir(['graph', ...flags]);
      const names = [...stdout.matchAll(/^ +v\d+\W+"(.+)"/gm)].map(([, name]) => name);
      expect(names).to.include('slices');
      expect(names.filter((name) => /(#|#35;)\d+$|\bobserver$/.test(name))).to.deep.equal([]);
    });
  }

  it('names the formats when it is given another', async () => {
    const { code, stderr } = await runWeir(['graph', '-o', 'png']);
    expect(code).to.equal(1);
    expect(stderr).to.include('mermaid, dot, svg');
  });
});

import { expect } from 'chai';
import { eventually, runWeir, startWeir, useCluster } from '../../support/index.js';
import { ocmWorkProgram, useFleet, type AgentKind } from './harness.js';
import { note } from './story.js';

function describeKills(title: string, agentKind: AgentKind) {
  describe(title, function () {
    this.timeout(600_000);
    const hub = useCluster('weir');
    const t = useFleet(hub, agentKind);

    it('loses no create, update or delete when the source, the agent or the broker is killed', async () => {
      const config = ['--cloudevents-config', await t.broker.writeConfig()];
      const process = async (args: string[]) => {
        const weir = startWeir([...args, ...config]);
        const killable = t.own({ stop: () => (t.logged().push(weir.output.slice(-1500)), weir.stop('SIGKILL')) });
        await weir.waitFor(/Connected to the broker/);
        return killable;
      };
      const starters = {
        source: () =>
          process(['run', '--controllers', 'fleet', '--namespace', t.namespace, '--kubeconfig', hub.kubeconfig]),
        agent: () =>
          agentKind === 'ocm'
            ? t.startAgent()
            : process([
                'agent',
                '--cluster-name',
                t.cluster,
                '--namespace',
                `agent-${t.cluster}`,
                '--kubeconfig',
                t.spoke.kubeconfig,
              ]),
        broker: async () => (await t.broker.restart(), { stop: () => t.broker.kill() }),
      };
      const [source, agent] = await Promise.all([starters.source(), starters.agent()]);
      const running = { source, agent, broker: { stop: () => t.broker.kill() } };

      const put = (name: string, value: string) => t.put(name, [note(name, value)]);
      const changes = (n: number) =>
        Promise.all([put(`made-${n}`, 'new'), put('edited', `edit ${n}`), t.remove(`made-${n - 2}`)]);
      await Promise.all([put('steady', 'one'), changes(0), changes(1)]);
      await Promise.all(['steady', 'made-0', 'made-1', 'edited'].map(t.ready));
      const { steady } = await t.configMaps();

      let round = 1;
      for (const victim of ['source', 'agent', 'broker'] as const) {
        // Some changes are under way as it dies, and more are made while it is dead.
        await changes(++round);
        await running[victim].stop();
        await changes(++round);
        running[victim] = await starters[victim]();

        const wanted = ['edited', `made-${round - 1}`, `made-${round}`, 'steady'];
        await eventually(
          async () =>
            expect(
              (await t.slices()).map(({ metadata }) => metadata.name),
              victim,
            ).to.have.members(wanted),
          { timeout: 150_000 },
        );
        await Promise.all(wanted.map(t.ready));
        const found = await t.configMaps();
        expect(found, victim).to.have.keys(wanted);
        expect([found.edited.data.value, found.steady], victim).to.eql([`edit ${round}`, steady]);
      }
    });
  });
}

describeKills('Killed processes, with weir agent', 'weir');
if (ocmWorkProgram) describeKills("Killed processes, with OCM's work agent", 'ocm');

describe('weir agent', () => {
  it('names a bad cluster name or a missing file, and exits', async () => {
    const [name, file] = await Promise.all(
      ['a/+', 'east'].map((cluster) =>
        runWeir(['agent', '--cluster-name', cluster, '--cloudevents-config', 'absent.yaml']),
      ),
    );
    expect([name!.code, file!.code]).to.eql([1, 1]);
    expect(name!.stderr).to.contain('--cluster-name').and.contain('lower-case letters');
    expect(file!.stderr).to.match(/^weir: absent\.yaml: ENOENT/);
  });
});

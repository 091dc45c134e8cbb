import { expect } from 'chai';
import { subscriptionChanges, SubscriptionEvents } from '../../../src/controllers/subscriptions/index.js';
import { through } from './support.js';

describe('subscription changes', () => {
  const [old, object] = [{ status: { state: 'UpgradePending' } }, { status: { state: 'AtLatestKnown' } }];
  const resultsOf = async (change, leading = true) =>
    (
      await through(
        subscriptionChanges(() => leading),
        change,
      )
    ).events;

  it('are changes of status on the leader, and not a first list or an edit', async () => {
    expect(await resultsOf({ type: 'updated', old, object })).to.deep.equal([
      { subscription: object, previous: old.status },
    ]);
    expect(await resultsOf({ type: 'updated', old, object }, false)).to.deep.equal([]);
    expect(await resultsOf({ type: 'added', object })).to.deep.equal([]);
    expect(await resultsOf({ type: 'updated', old: structuredClone(object), object })).to.deep.equal([]);
  });
});

describe('subscription Events', () => {
  const at = (installedCSV, currentCSV, type?, reason?, message = '') => ({
    state: type ? 'UpgradePending' : 'AtLatestKnown',
    installedCSV,
    currentCSV,
    conditions: type ? [{ type, status: 'True', reason, message }] : [],
  });

  async function eventsOf(history) {
    const seen = [];
    for (const [index, status] of history.entries()) {
      const { events } = await through(new SubscriptionEvents(), {
        subscription: { status },
        previous: history[index - 1],
      });
      seen.push(...events.map(({ type, reason }) => `${type} ${reason}`));
    }
    return seen;
  }

  it('mark each install, wait and failure once', async () => {
    const history = [
      at('v1', 'v1', 'InstallPlanPending', 'Installing'),
      at('v1', 'v1'),
      at('v1', 'v2', 'InstallPlanPending', 'RequiresApproval'),
      at('v1', 'v2', 'InstallPlanPending', 'ChangeFreeze'),
      at('v1', 'v2', 'InstallPlanFailed', 'RequirementsNotMet', 'one wording'),
      at('v1', 'v2', 'InstallPlanFailed', 'RequirementsNotMet', 'another'),
      at('v1', 'v2', 'InstallPlanPending', 'Installing'),
      at('v2', 'v2'),
    ];
    expect(await eventsOf(history)).to.deep.equal([
      'Normal Installed',
      'Normal RequiresApproval',
      'Normal ChangeFreeze',
      'Warning RequirementsNotMet',
      'Normal Installed',
    ]);
  });

  const raising = (status, reasons, message = '') => ({
    ...status,
    conditions: Object.entries(reasons).map(([type, reason]) => ({ type, status: 'True', reason, message })),
  });
  const held = (reason) => ({ InstallPlanPending: reason, RolloutHeld: reason });
  const pending = (installed, current) => at(installed, current, 'InstallPlanPending');

  it('warn once of a halt and of each rollback, and call no failed version installed', async () => {
    const undone = { ...held('RolloutHalted'), RolledBack: 'RolledBack' };
    const history = [
      at('v1', 'v1'),
      raising(pending('v2', 'v2'), held('WaitingForWave')),
      raising(pending('v2', 'v2'), { ...held('RolloutHalted'), InstallPlanFailed: 'InstallComponentFailed' }),
      raising(pending('v1', 'v2'), undone, 'v2 was rolled back.'),
      raising(pending('v1', 'v2'), { ...undone, ClustersBehind: 'ClustersBehind' }, 'v2 was rolled back.'),
      raising(pending('v1', 'v2'), undone, 'The change of spec.config was rolled back.'),
    ];
    expect(await eventsOf(history)).to.deep.equal([
      'Normal Installed',
      'Normal WaitingForWave',
      'Warning RolloutHalted',
      'Warning InstallComponentFailed',
      'Warning RolledBack',
      'Warning RolledBack',
    ]);
  });

  it('mark a config that waits for its wave, and give an invalid annotation one warning', async () => {
    const history = [
      raising(at('v1', 'v1'), { RolloutHeld: 'Soaking' }),
      raising(at('v1', 'v1'), { ...held('InvalidAnnotation'), InvalidAnnotation: 'InvalidAnnotation' }),
    ];
    expect(await eventsOf(history)).to.deep.equal(['Normal Installed', 'Normal Soaking', 'Warning InvalidAnnotation']);
  });
});

import { expect } from 'chai';
import { progressLines, treeLines } from '../../../src/cli/overview/print.js';
import { overviewOf } from '../../../src/controllers/health/tree.js';
import { healthOf } from '../../../src/types/health.js';
import { packSet } from '../../../src/slices/pack.js';
import { deployment, installed, operatorOn, ready, reportedSet } from './fixtures.js';

const nothing = { subscriptions: [], plans: [], csvs: [], catalogs: [], slices: [] };
const linesOf = (inventory) => overviewOf({ ...nothing, ...inventory }).flatMap((node) => treeLines(node));

function after(change) {
  const inventory = installed();
  const { subscriptions, plans, csvs, catalogs, slices } = inventory;
  change({
    subscription: subscriptions[0],
    plan: plans[0],
    csv: csvs[0],
    catalog: catalogs[0],
    head: slices[0],
    inventory,
  });
  return inventory;
}

describe('the overview', () => {
  for (const reason of ['ClusterSilent', 'InvalidCluster', 'RecordFailed', 'TooLarge']) {
    it(`counts a remote set that is held by ${reason} as failed`, () => {
      const slices = [reportedSet([deployment('web')], [], { name: 'web', cluster: 'east', reason })];
      expect(healthOf(overviewOf({ ...nothing, slices }))).to.equal('Failed');
    });
  }

  it('goes from a Subscription down to the objects that are not ready', () => {
    const inventory = after(({ inventory, head, csv }) => {
      csv.status = { phase: 'Failed', message: 'not installed' };
      inventory.slices = [
        reportedSet(
          ['fine', 'refused', 'slow', 'waiting'].map(deployment),
          [ready, { reconciliationError: 'denied' }, { reconciled: true }],
          {
            ...head.metadata,
            reason: 'Failed',
            message: '2 errors\nDeployment.apps ns/refused: denied\nService ns/old: cannot be pruned',
          },
        ),
      ];
    });
    expect(linesOf(inventory)).to.deep.equal([
      '✗ Subscription ns/sub: AtLatestKnown',
      '├─ ✓ CatalogSource c: READY',
      '├─ ✓ InstallPlan install-1: Complete',
      '├─ ✗ ClusterServiceVersion a.v1: Failed',
      '│    not installed',
      '└─ ✗ ResourceSlice operator-a: Failed',
      '   │ 2 errors',
      '   │ Service ns/old: cannot be pruned',
      '   ├─ ✗ Deployment refused: Failed',
      '   │    denied',
      '   ├─ … Deployment slow: NotReady',
      '   └─ … Deployment waiting: NotApplied',
    ]);
  });

  const offerUpgrade = ({ subscription, plan }, approved) => {
    subscription.status.state = 'UpgradePending';
    plan.spec.approved = approved;
    plan.status.phase = 'RequiresApproval';
  };
  const raise = ({ status }, type) => status.conditions.push({ type, status: 'True', message: 'why' });
  const cases = [
    ['Ready', 'it is installed', () => {}],
    ['Ready', 'an upgrade waits for approval', (all) => offerUpgrade(all, false)],
    [
      'Ready',
      'its catalog is down',
      ({ catalog }) => (catalog.status.connectionState.lastObservedState = 'TRANSIENT_FAILURE'),
    ],
    ['Ready', 'it is deprecated', ({ subscription }) => raise(subscription, 'PackageDeprecated')],
    ['Progressing', 'an upgrade has just been approved', (all) => offerUpgrade(all, true)],
    [
      'Progressing',
      'its first install waits for approval',
      (all) => (offerUpgrade(all, false), all.inventory.csvs.pop()),
    ],
    ['Progressing', 'it has no status', ({ subscription }) => delete subscription.status],
    ['Progressing', "its CSV is still OLM's", ({ csv }) => (csv.metadata.annotations = {})],
    ['Progressing', 'its CSV is installing', ({ csv }) => (csv.status.phase = 'Installing')],
    ['Progressing', 'its set has a newer generation', ({ head }) => head.metadata.generation++],
    [
      'Paused',
      'its set is paused',
      ({ head }) => Object.assign(head.status.conditions[0], { status: 'False', reason: 'Paused' }),
    ],
    ['Failed', 'resolution failed', ({ subscription }) => raise(subscription, 'ResolutionFailed')],
    ['Failed', 'its bundle cannot be pulled', ({ subscription }) => raise(subscription, 'BundleUnpackFailed')],
    ['Progressing', 'a change of config waits for its wave', ({ subscription }) => raise(subscription, 'RolloutHeld')],
    ['Failed', 'a change was rolled back', ({ subscription }) => raise(subscription, 'RolledBack')],
    ['Failed', 'it cannot be rolled back', ({ subscription }) => raise(subscription, 'RollbackFailed')],
    ['Failed', 'an annotation is invalid', ({ subscription }) => raise(subscription, 'InvalidAnnotation')],
  ];
  for (const [health, when, change] of cases) {
    it(`has a Subscription ${health} when ${when}`, () => expect(healthOf(overviewOf(after(change)))).to.equal(health));
  }

  it('gives the command that approves a waiting plan', () => {
    expect(linesOf(after((all) => offerUpgrade(all, false)))).to.include(
      `│    To install a.v1: kubectl patch installplan install-1 -n ns --type merge -p '{"spec":{"approved":true}}'`,
    );
  });

  it('says so when that approval would uninstall', () => {
    const inventory = after((all) => {
      offerUpgrade(all, false);
      all.plan.metadata.annotations = { 'weir.dev/cluster-changes': 'uninstall west' };
    });
    expect(linesOf(inventory).join('\n'))
      .to.include('Uninstalls from west. To approve that: kubectl')
      .and.not.include('To install');
  });

  it("lists sets that no Subscription has, but neither parts nor Eno's slices", () => {
    const objects = ['a', 'b'].map((name) => ({ ...deployment(name), padding: 'p'.repeat(300_000) }));
    const { head, parts } = packSet(objects, { name: 'big', namespace: 'ns', cluster: 'east' });
    const enos = reportedSet([], [], { name: 'enos' });
    enos.metadata.ownerReferences = [{ apiVersion: 'eno.azure.io/v1', kind: 'Composition', controller: true }];
    expect(parts).not.to.have.length(0);
    expect(linesOf({ slices: [...parts, head, enos, ...installed().slices] })).to.deep.equal([
      '… ResourceSlice ns/big on east: Pending',
      '  Waiting for Weir to read this generation',
      '✓ ResourceSlice ns/operator-a: Ready',
    ]);
  });

  it('prints the first objects of many, and no control characters', () => {
    const objects = Array.from({ length: 25 }, (_, index) => deployment(`d${index}`));
    const states = [{ reconciliationError: 'two\nlines \x1b[2J' }];
    const lines = linesOf({ slices: [reportedSet(objects, states, { name: 'many', reason: 'Failed' })] });
    expect(lines[2]).to.equal('│    two lines ?[2J');
    expect(lines.at(-1)).to.equal('└─ 5 more (see -o json)');
  });

  it('gives the version that each cluster of a fleet has', () => {
    const slices = [operatorOn('east', '2.0.0'), operatorOn('west', '1.0.0')];
    expect(linesOf({ ...installed(), slices }).slice(-2)).to.deep.equal([
      '├─ ✓ ResourceSlice operator-a-east 2.0.0 on east: Ready',
      '└─ ✓ ResourceSlice operator-a-west 1.0.0 on west: Ready',
    ]);
  });

  it('reports a rollback as progress though the state stays, and a hold once', () => {
    const raising = (messages) =>
      overviewOf(
        after(({ subscription: { status } }) => {
          status.state = 'UpgradePending';
          status.conditions = Object.entries(messages).map(([type, message]) => ({ type, status: 'True', message }));
        }),
      );
    const halted = { InstallPlanPending: 'On west: Halted.', InstallPlanFailed: 'Bad.', RolloutHeld: 'Halted.' };
    expect(progressLines(overviewOf(installed()), raising(halted))).to.deep.equal([
      '✗ Subscription ns/sub: UpgradePending (InstallPlanFailed: Bad.)',
      '  sub: RolloutHeld: Halted.',
    ]);
    expect(progressLines(raising(halted), raising({ ...halted, RolledBack: 'Undone.' }))).to.deep.equal([
      '  sub: RolledBack: Undone.',
    ]);
  });

  it('reports as progress only what has changed', () => {
    const before = overviewOf(after(({ csv }) => (csv.status.phase = 'Installing')));
    expect(progressLines(before, overviewOf(installed()))).to.deep.equal([
      '✓ ClusterServiceVersion a.v1: Succeeded',
      '✓ Subscription ns/sub: AtLatestKnown',
    ]);
  });
});

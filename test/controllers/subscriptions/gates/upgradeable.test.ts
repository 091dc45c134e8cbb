import { expect } from 'chai';
import { WaitUntilUpgradeable } from '../../../../src/controllers/subscriptions/gates/upgradeable.js';
import { KindNotServedError } from '../../../../src/index.js';
import { OperatorCondition } from '../../../../src/types/olm/index.js';
import { subscriptionTo } from '../../../olm/support/bundles.js';
import { through } from '../support.js';

describe('wait until upgradeable', () => {
  const hop = { subscription: subscriptionTo('app'), from: { name: 'app.v1' }, to: { name: 'app.v2' } };
  const says = (status, more = {}) => [
    { type: 'Other', status: 'False' },
    { type: 'Upgradeable', status, message: 'Busy.', ...more },
  ];
  const holdFor = async (fields, changes = {}) => {
    const get = async (_, metadata) => ({ metadata: { ...metadata, generation: 2 }, ...fields });
    const { outcome, events } = await through(new WaitUntilUpgradeable({ get }), { ...hop, ...changes });
    expect(events).to.have.length(outcome.hold ? 0 : 1);
    return outcome.hold?.message;
  };

  const cases = {
    'no condition': [{}],
    False: [{ spec: { conditions: says('False') } }, /^app.v2 waits, since app.v1 is not upgradeable: "Busy."/],
    Unknown: [{ spec: { conditions: says('Unknown') } }],
    'a spec that is ahead of the status': [
      { spec: { conditions: says('True') }, status: { conditions: says('False') } },
    ],
    'False in the status alone': [{ status: { conditions: says('False', { observedGeneration: 2 }) } }, /Busy/],
    'True in the status alone': [{ status: { conditions: says('True', { observedGeneration: 2 }) } }],
    'an outdated status': [{ status: { conditions: says('True', { observedGeneration: 1 }) } }, /outdated/],
    'an override to True': [{ spec: { conditions: says('False'), overrides: says('True') } }],
    'any other override': [
      { spec: { conditions: says('True'), overrides: says('Unknown') } },
      /overrides.*exactly "True"/,
    ],
  };
  for (const [title, [fields, message]] of Object.entries(cases)) {
    it(`${message ? 'holds' : 'passes'} on ${title}`, async () => {
      expect((await holdFor(fields)) ?? 'passed').to.match(message ?? /^passed$/);
    });
  }

  it('quotes one line of at most 500 characters', async () => {
    const message = `a\n\u001b${'😀'.repeat(9000)}`;
    expect(await holdFor({ spec: { conditions: says('False', { message }) } })).to.include(`"a ${'😀'.repeat(498)}…"`);
  });

  it('passes a first install, a cluster of the fleet, and a cluster without the CRD', async () => {
    for (const changes of [{ from: undefined }, { cluster: 'east' }])
      expect(await holdFor({ spec: { conditions: says('False') } }, changes)).to.equal(undefined);
    const get = () => Promise.reject(new KindNotServedError(OperatorCondition));
    expect((await through(new WaitUntilUpgradeable({ get }), hop)).events).to.deep.equal([hop]);
  });
});

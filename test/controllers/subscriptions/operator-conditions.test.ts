import { expect } from 'chai';
import { mirrorConditions } from '../../../src/controllers/subscriptions/operator-conditions.js';
import { through, today } from './support.js';

describe('mirror conditions', () => {
  const statusOf = async (object) => {
    const { emitted } = await through(
      mirrorConditions(
        () => object,
        () => today,
      ),
      'team/app.v1',
    );
    return emitted[0].status(object);
  };

  it('copies the spec with its generation, keeps the rest, and then has nothing to change', async () => {
    const [stated, other] = [
      { type: 'Upgradeable', status: 'False', message: 'Busy.' },
      { type: 'Other', status: 'True' },
    ];
    const object = {
      metadata: { generation: 3 },
      spec: { conditions: [stated, { ...stated, status: 'True' }] },
      status: { conditions: [other] },
    };
    const status = await statusOf(object);
    expect(status.conditions).to.deep.equal([
      other,
      { ...stated, observedGeneration: 3, lastTransitionTime: '2030-01-01T00:00:00Z' },
    ]);
    expect(await statusOf({ ...object, status })).to.deep.equal(status);
  });

  it('writes no status for an operator that says nothing', async () => {
    expect(await statusOf({ metadata: { generation: 1 }, spec: {} })).to.equal(undefined);
  });
});

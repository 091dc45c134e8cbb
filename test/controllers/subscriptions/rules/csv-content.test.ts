import { expect } from 'chai';
import { stampOf } from '../../../../src/controllers/subscriptions/rules/csv-content.js';
import { installOf } from '../../../../src/controllers/subscriptions/rules/operator.js';
import { bundle } from '../../../olm/support/bundles.js';
import { installed, operatorWith } from '../support.js';

describe("the stamp of a ClusterServiceVersion's content", () => {
  let operator, install;
  before(async () => {
    operator = await installed(await operatorWith([bundle('app', '1.0.0')]));
    install = installOf(operator.heads[0]).installed;
  });

  it('is spelt as stored ones are, since another would undo what an operator has edited', () => {
    expect(stampOf(operator, install).stamp).to.equal('19ccd9581cf0fda0c4a1');
  });

  it('is worked out once for a record, and again for another operator or release that shares it', () => {
    const first = stampOf(operator, install);
    expect(stampOf({ ...operator }, { ...install })).to.equal(first);
    const elsewhere = stampOf({ ...operator, namespace: 'other', key: 'other/app' }, install);
    const later = stampOf(operator, { ...install, release: { ...install.release, version: '1.0.1' } });
    expect(new Set([first, elsewhere, later].map(({ stamp }) => stamp)).size).to.equal(3);
    expect(stampOf(operator, install).stamp).to.equal(first.stamp);
  });
});

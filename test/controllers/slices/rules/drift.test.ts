import { expect } from 'chai';
import { differences } from '../../../../src/controllers/slices/rules/drift.js';
import { condense } from '../../../../src/controllers/slices/rules/managed-fields.js';

function paths(wanted, actual, owned, appliedByWeir = true) {
  const managedFields = [{ manager: 'weir', operation: 'Apply', fieldsV1: { 'f:spec': owned } }];
  const live = condense({ metadata: { name: 'a', managedFields }, spec: actual });
  return differences(live, { metadata: { name: 'a' }, spec: wanted }, appliedByWeir).map(({ path }) => path);
}

describe('differences', () => {
  it('takes a value that Weir still owns for respelled, unless another manifest set it', () => {
    expect(paths({ cpu: 0.5 }, { cpu: '500m' }, { 'f:cpu': {} })).to.eql([]);
    expect(paths({ cpu: 0.5 }, { cpu: '500m' }, { 'f:cpu': {} }, false)).to.eql(['.spec.cpu']);
    expect(paths({ cpu: 0.5 }, { cpu: '1' }, {})).to.eql(['.spec.cpu']);
  });

  it('tells a false that the server left out from one that was removed', () => {
    expect(paths({ mount: false }, {}, { 'f:mount': {} })).to.eql([]);
    expect(paths({ mount: false }, {}, {})).to.eql(['.spec.mount']);
  });

  it("finds the items of a keyed list among others', by a key with a default", () => {
    const owned = { 'f:ports': { 'k:{"port":53,"protocol":"TCP"}': { 'f:port': {} } } };
    const ports = [
      { port: 53, protocol: 'UDP', name: 'dns' },
      { port: 53, protocol: 'TCP', name: 'other' },
    ];
    expect(paths({ ports: [{ port: 53 }] }, { ports }, owned)).to.eql([]);
    expect(paths({ ports: [{ port: 53, name: 'dns' }, { port: 80 }] }, { ports }, owned)).to.eql([
      '.spec.ports[0].name',
      '.spec.ports[1]',
    ]);
  });

  it('sees an addition to a list that is one value, but none to an empty one', () => {
    expect(paths({ args: ['a'] }, { args: ['a', 'b'] }, {})).to.eql(['.spec.args']);
    expect(paths({ rules: [], other: null }, { rules: [{}], other: 1 }, {})).to.eql([]);
  });
});

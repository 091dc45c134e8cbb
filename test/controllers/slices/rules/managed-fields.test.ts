import { expect } from 'chai';
import { managersFor } from '../../../../src/controllers/slices/rules/field-ownership.js';
import { condense } from '../../../../src/controllers/slices/rules/managed-fields.js';
import { merge } from '../../../../src/controllers/slices/rules/merge.js';
import { afterRefusal, droppedInNextTry, startSearch } from '../../../../src/controllers/slices/rules/refusals.js';
import { ApiError } from '../../../../src/index.js';

const type = { apiVersion: 'apps/v1', kind: 'Deployment' };
const manifest = (spec) => ({ ...type, metadata: { name: 'a' }, spec });
const owns = (manager, operation, fields) => ({ manager, operation, fieldsV1: { 'f:spec': fields } });
const live = (spec, ...managedFields) => condense({ ...type, metadata: { name: 'a', managedFields }, spec });
const fields = (...names) => Object.fromEntries(names.map((name) => [`f:${name}`, {}]));

describe('managersFor', () => {
  const after = (spec, ...managers) =>
    managersFor(live({}, ...managers), manifest(spec), true)?.map(({ fieldsV1 }) => fieldsV1['f:spec']);

  it('changes nothing while no shared field is dropped or adopted', () => {
    const managers = [
      owns('weir', 'Apply', fields('a', 'b')),
      owns('helm', 'Update', fields('a', 'c')),
      owns('mesh', 'Apply', fields('b')),
    ];
    expect(after({ a: 1 }, ...managers)).to.equal(undefined);
  });

  it('takes a dropped field from an earlier update, and an adopted one from another applier', () => {
    const managers = [
      owns('weir', 'Apply', fields('a')),
      owns('helm', 'Update', fields('a', 'x')),
      owns('flux', 'Apply', fields('b', 'y')),
    ];
    expect(after({ b: 1 }, ...managers)).to.eql([fields('a'), fields('x'), fields('y')]);
  });

  it('gives replicas up once they have left the manifest', () => {
    const own = owns('weir', 'Apply', fields('replicas', 'a'));
    expect([after({ a: 1 }, own), after({ a: 1, replicas: 0 }, own)]).to.eql([[fields('a')], undefined]);
  });
});

describe('merge', () => {
  const port = (number) => ({ [`k:{"port":${number},"protocol":"TCP"}`]: { '.': {}, 'f:port': {} } });
  const ports = (...numbers) => numbers.map((number) => ({ port: number, protocol: 'TCP' }));
  const object = live(
    { old: 1, defaulted: 1, selector: { old: 'a' }, ports: ports(1, 2, 3) },
    owns('weir', 'Apply', { ...fields('old', 'selector'), 'f:ports': { ...port(1), ...port(2) } }),
    owns('mesh', 'Update', { 'f:ports': port(3) }),
  );
  const wanted = manifest({ selector: { new: 'a' }, ports: [{ port: 1 }] });

  it('makes what an apply would, and lists what it kept of others', () => {
    const { object: merged, extras } = merge(wanted, object, []);
    expect(merged.spec).to.eql({ defaulted: 1, selector: { new: 'a' }, ports: ports(1, 3) });
    expect(extras.map(({ id, controlled }) => [id, controlled])).to.eql([
      ['.spec.defaulted', false],
      ['.spec.ports[{"port":1,"protocol":"TCP"}].protocol', false],
      ['.spec.ports[{"port":3,"protocol":"TCP"}]', true],
    ]);
  });

  it('is searched from the nearest extra outwards, and keeps out only those that were in the way', () => {
    const refusal = (count) =>
      new ApiError(422, { details: { causes: Array(count).fill({ field: 'spec.ports[1].name' }) } });
    const tries = [];
    let search = startSearch(refusal(2), merge(wanted, object, []).extras);
    for (const causes of [2, 2, 1, 1]) {
      tries.push(merge(wanted, object, droppedInNextTry(search)).object.spec);
      search = afterRefusal(search, refusal(causes));
    }
    expect(tries.map(({ ports, defaulted }) => [ports.length, defaulted])).to.eql([
      [2, 1],
      [2, 1],
      [1, 1],
      [1, undefined],
    ]);
    expect(search).to.equal(undefined);
  });
});

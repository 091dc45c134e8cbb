import { parseCsv } from '../../../src/olm/render/csv.js';
import { render } from '../../../src/olm/render/render.js';
import { bundle } from './bundles.js';

/** The objects of the package `op`, installed in `home`. */
export function rendered(options = {}, placement = {}) {
  const { csv, objects } = bundle('op', '1.0.0', options);
  return render(parseCsv(csv), objects, { namespace: 'home', targets: [''], ...placement });
}
export const ofKind = (objects, kind) => objects.filter((object) => object.kind === kind);
export const deployment = (options = {}, placement = {}) => ofKind(rendered(options, placement), 'Deployment')[0];
export const pod = (options = {}, placement = {}) => deployment(options, placement).spec.template.spec;

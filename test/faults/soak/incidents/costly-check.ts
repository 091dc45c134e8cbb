import { configMap, eno, times } from '../../../slices/objects.js';
import type { Incident } from '../scene.js';

/** Each level makes the string eight times as long. At 268 million characters it still fits in a string, but not in a list. */
const multiplying = `cel.bind(v, 'aa', ${'cel.bind(v, v+v+v+v+v+v+v+v, '.repeat(9)}size(v.split('')) > 0${')'.repeat(10)}`;
const backtracking = (index) => `self.data.text.matches('^(a+)+$') && ${index} >= 0`;

/** A tenant's readiness checks would take all memory and all time. That set says so, and no process ends. */
export const costlyCheck: Incident = {
  clusters: ['hub', 'east'],
  async play(scene) {
    const checks = Object.fromEntries(times(200, (index) => [`readiness-${index}`, backtracking(index)]));
    const objects = [
      scene.here(configMap('memory', {}, eno({ readiness: multiplying }))),
      scene.here(configMap('time', { text: `${'a'.repeat(40)}!` }, eno(checks))),
    ];
    await scene.put(...objects);
    await scene.says({ Ready: 'False' }, /past the cost limit/);
    await scene.awaitFaults();
    // The next leader meets the checks as it starts.
    await scene.inAnOutage(() => scene.put(...objects, scene.here(configMap('more'))));
    await scene.says({ Ready: 'False' }, /past the cost limit/);
    await scene.deleteSet(...objects);
  },
};

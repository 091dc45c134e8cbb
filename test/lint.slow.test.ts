import { expect } from 'chai';
import { ESLint } from 'eslint';
import { root } from './support/index.js';

const eslint = new ESLint({ cwd: root });

/** Lints these lines in place of a file's own, and expects a rule to fire on those that end in its name, and on no other. */
async function expectMarked(filePath, text) {
  const [{ messages }] = await eslint.lintText(text, { filePath });
  const fired = messages.filter(({ ruleId, fatal }) => fatal || ruleId.startsWith('weir/'));
  const marked = text.split('\n').flatMap((line, index) => {
    const rule = /\/\/ ([\w-]+)$/.exec(line)?.[1];
    return rule ? [`${index + 1} weir/${rule}`] : [];
  });
  expect(fired.map(({ line, ruleId }) => `${line} ${ruleId}`)).to.deep.equal(marked);
}

describe("the architecture's lint rules", function () {
  this.timeout(300_000);
  const controller = 'src/controllers/slices/graph.ts';

  it('keep a controller from writing, under any name', () =>
    expectMarked(
      controller,
      `import * as toolkit from '../../index.js';
      import { addFinalizer as add } from '../../index.js'; // no-direct-writes
      declare const manager: toolkit.Manager, pod: toolkit.Pod, narrow: Pick<toolkit.Client, 'create'> | undefined;
      const { client: renamed, events } = manager;
      renamed.apply(pod); // no-direct-writes
      renamed.as('user').update(pod); // no-direct-writes
      renamed['delete'](toolkit.Pod, pod.metadata); // no-direct-writes
      const { patch: hidden } = renamed; // no-direct-writes
      narrow?.create(pod); // no-direct-writes
      renamed.request({ path: '/api', method: 'POST' }); // no-direct-writes
      events.warning(pod, 'Reason', 'Message'); // no-direct-writes
      toolkit.removeFinalizer(renamed, pod, 'name'); // no-direct-writes
      renamed.get(toolkit.Pod, pod.metadata);
      renamed.request({ path: '/version' });
      manager.observers.delete.next({ verb: 'delete', object: pod });
      new Map().delete(toolkit.hasFinalizer(pod, 'name'));`,
    ));

  it("keep a controller from the toolkit's internal members", () =>
    expectMarked(
      controller,
      `import type { Context, Manager } from '../../index.js';
      declare const manager: Manager, context: Context;
      manager.client.writes; // no-internal
      const { permissions } = manager; // no-internal
      context.with(); // no-internal
      [context.signal].with(0, context.signal);`,
    ));

  it('hold the arrows between folders, wherever a path leads', async () => {
    await expectMarked(
      controller,
      `import '../../slices/set.js';
      import '../runtime/own.js';
      import type {} from '../../kube/client.js'; // folder-imports
      export * from '../../graph/index.js'; // folder-imports
      await import('../../runtime/log.js'); // folder-imports`,
    );
    await expectMarked(
      'src/olm/catalog/bundle.ts',
      `import '../../types/object.js';
      import '../../controllers/slices/graph.js'; // folder-imports
      import '../../index.js'; // folder-imports`,
    );
  });
});

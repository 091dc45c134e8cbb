import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { NEVER } from 'rxjs';
import { wireControllers } from '../../src/controllers/index.js';
import { readDocuments } from '../../src/formats/documents.js';
import { Manager } from '../../src/index.js';
import { root } from '../support/index.js';

const read = (path) => readFileSync(join(root, path), 'utf8');

describe("Weir's metrics", () => {
  const labelsOf = new Map();

  before(async () => {
    const manager = new Manager({ leaderElection: true, log: 'silent' });
    await wireControllers(manager, { transport: { connect: () => NEVER } });
    for (const { name, labelNames } of manager.registry.getMetricsAsArray()) labelsOf.set(name, labelNames);
  });

  it('include each metric and label that an example alert uses', () => {
    const [{ value }] = readDocuments(read('deploy/monitoring/alerts.yaml'), 'alerts');
    for (const { alert, expr, annotations } of value.spec.groups[0].rules) {
      const metrics = expr.match(/\w+(?=\{)/g);
      expect([...labelsOf.keys()], alert).to.include.members(metrics);
      const grouped = expr.match(/(?<=by \()[^)]+/g)?.flatMap((list) => list.split(', ')) ?? [];
      const selected = expr.match(/\w+(?=!?=")/g);
      for (const metric of metrics)
        expect(['job', ...labelsOf.get(metric)], alert).to.include.members([...grouped, ...selected]);
      expect(grouped, alert).to.include.members(annotations.summary.match(/(?<=\$labels\.)\w+/g) ?? []);
    }
  });

  it('are all in the manual', () => {
    const page = read('docs/operating.md');
    const isListed = (name) =>
      page.includes(`\`${name}\``) || page.includes(`\`${name.replace(/^(controller_runtime|workqueue)/, '')}\``);
    expect([...labelsOf.keys()].filter((name) => !isListed(name))).to.deep.equal([]);
  });
});

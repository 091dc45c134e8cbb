import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '../../support/index.js';
import { userAgent } from './api.js';
import { idAt, type ClusterName, type Ledger } from './ledger.js';

const neverDeleted = ['customresourcedefinitions', 'namespaces'];

/** An API server's own record of deletes. Unlike a watch, it misses none that is undone a moment later or made just before a restart. */
export function auditOf(cluster: ClusterName) {
  const folder = temporaryFolder();
  const [policy, log] = [join(folder, 'policy.json'), join(folder, 'audit.log')];
  const rules = [{ level: 'Metadata', verbs: ['delete'], omitStages: ['RequestReceived'] }];
  writeFileSync(policy, JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));

  const deletes = () =>
    readFileSync(log, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((entry) => entry.responseStatus.code < 300 && entry.userAgent !== userAgent);

  return {
    apiServerArgs: [`--audit-policy-file=${policy}`, `--audit-log-path=${log}`],
    deletes,
    wrongDeletes: (ledger: Ledger): string[] =>
      deletes().flatMap(({ objectRef, userAgent, requestReceivedTimestamp: at }) => {
        const id = idAt(cluster, objectRef.resource, objectRef);
        const isWrong = neverDeleted.includes(objectRef.resource) || ledger.wasWanted(id, Date.parse(at));
        return isWrong ? [`${userAgent} deleted ${id} at ${at}, while it was wanted`] : [];
      }),
  };
}

import { Command } from 'commander';
import { Client } from '../index.js';
import { kubeconfigFlags } from '../runtime/command.js';
import { clusterNotes } from './migrate/cluster-notes.js';
import { previewOf } from './migrate/preview.js';
import { reportLines } from './migrate/print.js';
import { surveyOlm } from './migrate/survey.js';
import { dnsLabel } from './names.js';

interface Options {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

export const command: Command = kubeconfigFlags(new Command('migrate'))
  .description('Show what a takeover from OLM would do with each operator. It writes nothing, and OLM may be running')
  .option('-n, --namespace <name>', 'only the operators of this namespace', dnsLabel)
  .action(async ({ kubeconfig, context, namespace }: Options) => {
    const client = new Client({ kubeconfig, context });
    try {
      const survey = await surveyOlm(client, namespace);
      const previews = survey.operators.map((operator) => previewOf(operator, Date.now()));
      console.log(reportLines(previews, clusterNotes(survey)).join('\n'));
    } finally {
      await client.close();
    }
  });

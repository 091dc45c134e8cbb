import { Command } from 'commander';
import type { Client, KubeconfigOptions } from '../index.js';
import { kubeconfigFlags } from '../runtime/command.js';
import { clusterNotes } from './migrate/cluster-notes.js';
import { previewOf } from './migrate/preview.js';
import { reportLines } from './migrate/print.js';
import { surveyOlm } from './migrate/survey.js';
import { dnsLabel } from './names.js';
import { withClient } from './with-client.js';

interface Options extends KubeconfigOptions {
  namespace?: string;
}

export const command: Command = kubeconfigFlags(new Command('migrate'))
  .description('Show what a takeover from OLM would do with each operator. It writes nothing, and OLM may be running')
  .option('-n, --namespace <name>', 'only the operators of this namespace', dnsLabel)
  .action((options: Options) => withClient(options, (client) => showTakeover(client, options.namespace)));

async function showTakeover(client: Client, namespace: string | undefined): Promise<void> {
  const survey = await surveyOlm(client, namespace);
  const previews = survey.operators.map((operator) => previewOf(operator, Date.now()));
  console.log(reportLines(previews, clusterNotes(survey)).join('\n'));
}

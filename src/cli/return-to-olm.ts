import { Command } from 'commander';
import type { Client, KubeconfigOptions } from '../index.js';
import { kubeconfigFlags } from '../runtime/command.js';
import { messageOf } from '../types/errors.js';
import { plain } from '../formats/plain.js';
import { handBack } from './return-to-olm/hand-back.js';
import { obstaclesTo } from './return-to-olm/obstacles.js';
import { readControllers, readOperators } from './return-to-olm/read.js';
import { withClient } from './with-client.js';

interface Options extends KubeconfigOptions {
  dryRun?: boolean;
}

export const command: Command = kubeconfigFlags(new Command('return-to-olm'))
  .description('Hand every operator of the cluster back to OLM, as it runs. Stop Weir first, and start OLM afterwards')
  .option('--dry-run', 'only say whether that is possible')
  .action((options: Options) => withClient(options, (client) => returnToOlm(client, options.dryRun)));

async function returnToOlm(client: Client, dryRun = false): Promise<void> {
  const operators = await readOperators(client);
  // A dry run is for asking ahead, while Weir still runs.
  const obstacles = obstaclesTo(operators, dryRun ? [] : await readControllers(client));
  if (obstacles.length > 0)
    throw new Error(['Nothing was written, because:', ...obstacles.map((each) => `- ${plain(each)}`)].join('\n'));

  for (const operator of operators) {
    try {
      if (!dryRun) await handBack(client, operator);
    } catch (error) {
      const advice = `${operator.key} is only partly returned; mend this, and run the command again`;
      throw new Error(plain(`${advice}: ${messageOf(error)}`), { cause: error });
    }
    console.log(plain(`${operator.key} ${dryRun ? 'can be' : 'is'} returned to OLM`));
  }
  if (operators.length === 0) console.log('Weir holds no operator here.');
  else if (!dryRun) console.log('Nothing looks after these operators until OLM runs.');
}

import { Command, Option } from 'commander';
import { NEVER } from 'rxjs';
import type { Transport } from '../cloudevents/index.js';
import { wireAgent, wireControllers, type ControllerName } from '../controllers/wire.js';
import { Manager } from '../index.js';
import { draw, type PictureFormat } from '../runtime/ui/draw.js';
import { controllersOption } from './controllers-option.js';
import { extendOption, loadExtensions, type ExtendFlags } from './extensions/load.js';

interface Flags extends ExtendFlags {
  output: PictureFormat;
  controllers?: ControllerName[];
  agent?: boolean;
}

/** The graph is never started, so the fleet needs no configuration. */
const transport: Transport = { connect: () => NEVER };

export const command: Command = new Command('graph')
  .description("Print the controller's wiring. It needs no cluster")
  .addOption(
    new Option('-o, --output <format>', 'how to draw it').choices(['mermaid', 'dot', 'svg']).default('mermaid'),
  )
  .addOption(controllersOption())
  .addOption(new Option('--agent', "the agent's wiring instead").conflicts('controllers'))
  .addOption(extendOption())
  .action(async ({ output, controllers, agent, extend }: Flags) => {
    const extensions = await loadExtensions(extend);
    const manager = new Manager();
    if (agent) await wireAgent(manager, { transport, cluster: 'cluster', extensions });
    else await wireControllers(manager, { controllers, transport, extensions });
    process.stdout.write(draw(manager.graph.describe(), output));
  });

import { Command, Option } from 'commander';
import { controllerNames, wireControllers, type ControllerName } from '../controllers/index.js';
import { Manager } from '../index.js';
import { draw, type PictureFormat } from '../runtime/ui/draw.js';
import { parseControllers } from './run.js';

export const command: Command = new Command('graph')
  .description("Print the controller's wiring. It needs no cluster")
  .addOption(new Option('-o, --output <format>').choices(['mermaid', 'dot', 'svg']).default('mermaid'))
  .option('--controllers <names>', `a comma list from ${controllerNames.join(', ')} (default: all)`, parseControllers)
  .action(async ({ output, controllers }: { output: PictureFormat; controllers?: ControllerName[] }) => {
    const manager = new Manager();
    await wireControllers(manager, { controllers });
    process.stdout.write(draw(manager.graph.describe(), output));
  });

import { InvalidArgumentError, Option } from 'commander';
import { controllerNames, type ControllerName } from '../controllers/wire.js';

export function controllersOption(): Option {
  const help = `a comma list from ${controllerNames.join(', ')} (default: all)`;
  return new Option('--controllers <names>', help).argParser(parseControllers);
}

function parseControllers(text: string): ControllerName[] {
  return text.split(',').map((name) => {
    const known = controllerNames.find((each) => each === name.trim());
    if (!known) throw new InvalidArgumentError(`There is no "${name}". Choose from ${controllerNames.join(', ')}.`);
    return known;
  });
}

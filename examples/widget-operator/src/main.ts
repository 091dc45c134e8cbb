import { runController } from 'kube-weir';
import { program } from './operator.js';

await runController(program);

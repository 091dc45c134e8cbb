import { runController } from 'kube-weir';
import { setup, Widget } from './operator.js';

await runController({ name: 'widget-operator', kinds: [Widget], setup });

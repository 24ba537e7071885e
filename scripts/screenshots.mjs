// Takes the README's screenshot again, in the real editor.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './lib/places.mjs';
import { main, run } from './lib/run.mjs';

await main(() => {
  run(process.execPath, ['scripts/test.mjs', 'test/e2e/demo-screenshot.test.ts']);
  cpSync(join(root, 'test-results/readme-timeline.png'), join(root, 'docs/images/timeline.png'));
  console.log('Wrote docs/images/timeline.png');
});

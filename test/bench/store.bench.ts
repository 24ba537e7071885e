// The checkpoint store beside shadow git and jj.
//
//   --tree NAME     kernel, documentation, linux, or any folder; may be repeated. Default: those three.
//   --section NAME  edit, shell, restore, growth, bulk, restart or aging; may be repeated. Default: all.
//   --peer NAME     plain, tuned, fsmonitor, plumbing or jj; may be repeated. Default: all that are installed.
//   --peers-in DIR  where git and jj are. Default: conda-forge's builds, fetched into the cache, or else the PATH.
//   --rounds N      for the one-file figures. Default: 11.
import path from 'node:path';
import { parseArgs } from 'node:util';
import { aging } from './store/aging.ts';
import { bundleStore } from '../store/bundle.ts';
import { peerPath, versionOf } from './store/peers.ts';
import { race, SECTIONS } from './store/race.ts';
import { LINUX_TREES, scratchFolder, treeNamed } from './support/trees.ts';

const { values } = parseArgs({
  options: {
    tree: { type: 'string', multiple: true, default: Object.keys(LINUX_TREES) },
    section: { type: 'string', multiple: true, default: [...SECTIONS, 'aging'] },
    peer: { type: 'string', multiple: true },
    'peers-in': { type: 'string' },
    rounds: { type: 'string', default: '11' },
  },
});
const PATH = peerPath(values['peers-in']);
const bundle = await bundleStore(scratchFolder(), [path.join(import.meta.dirname, 'store', 'host.ts')]);
console.log([`Node ${process.version}`, versionOf('git', PATH), versionOf('jj', PATH) ?? 'no jj'].join(', '));

if (values.section.some((section) => section !== 'aging')) {
  for (const tree of values.tree) {
    await race(treeNamed(tree), {
      bundle,
      PATH,
      peers: values.peer,
      sections: values.section,
      rounds: Number(values.rounds),
    });
  }
}
if (values.section.includes('aging')) await aging(treeNamed(values.tree[0]), bundle);

#!/usr/bin/env node
import module from 'node:module';
import path from 'node:path';
import envPaths from 'env-paths';

// Node announces on every start that its SQLite is experimental, which is nothing that a user can act on.
process.removeAllListeners('warning').on('warning', (warning) => {
  if (warning.name !== 'ExperimentalWarning') console.error(warning);
});
// `mulligan diff 3 | head` closes the pipe early.
for (const stream of [process.stdout, process.stderr]) {
  // EIO: the terminal has been closed, and the turn still has to be stopped in good order.
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE' && error.code !== 'EIO') throw error;
  });
}

// The first versions of node:sqlite lack what the store uses.
if ('setReturnArrays' in Object(process.getBuiltinModule?.('node:sqlite')?.StatementSync.prototype)) {
  // Compiling the bundle is a good part of a short command. The cache holds code, so it goes where only the user writes.
  module.enableCompileCache(path.join(envPaths('mulligan', { suffix: '' }).cache, 'compiled'));
  process.exitCode = await (await import('./program.ts')).main(process.argv);
} else {
  console.error(
    `mulligan: Node 22.18 or later is needed, for its SQLite. This is Node ${process.versions.node}.`,
  );
  process.exitCode = 1;
}

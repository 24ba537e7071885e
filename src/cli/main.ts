#!/usr/bin/env node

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

if (process.getBuiltinModule?.('node:sqlite')) {
  process.exitCode = await (await import('./program.ts')).main(process.argv);
} else {
  console.error(
    `mulligan: Node 22.13 or later is needed, for its SQLite. This is Node ${process.versions.node}.`,
  );
  process.exitCode = 1;
}

export {};

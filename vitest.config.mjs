import { defineConfig } from 'vitest/config';

// Timeouts only catch hangs. Speed is measured in test/bench.
const minutes = (count) => count * 60_000;
const shared = {
  setupFiles: ['test/support/isolate.ts'],
  execArgv: ['--disable-warning=ExperimentalWarning'],
};

export default defineConfig({
  test: {
    globalSetup: ['test/support/run-folder.ts'],
    projects: [
      {
        test: {
          name: 'core',
          include: ['test/**/*.test.ts'],
          exclude: ['test/e2e/**', '**/fixtures/**'],
          ...shared,
          testTimeout: minutes(2),
          hookTimeout: minutes(3),
          expect: { poll: { timeout: 30_000 } },
        },
      },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          ...shared,
          testTimeout: minutes(5),
          hookTimeout: minutes(6),
          expect: { poll: { timeout: minutes(1), interval: 100 } },
          fileParallelism: false,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});

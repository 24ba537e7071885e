import { parentPort, workerData } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import { PathList } from './path-list.ts';

createBirpc(new PathList(workerData), {
  bind: 'functions',
  post: (message) => parentPort?.postMessage(message),
  on: (receive) => parentPort?.on('message', receive),
});

export { exportSession } from '../transfer/export.ts';
export { beginFork, forkLog, newLog } from '../transfer/fork.ts';
export { importLog } from '../transfer/import.ts';

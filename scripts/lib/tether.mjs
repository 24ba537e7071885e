// Runs a program until standard input closes, which it does even if the parent is killed, then ends the whole
// process group. Start it detached, so that the group is its own.
import { spawn } from 'node:child_process';

const [program, ...args] = process.argv.slice(2);
const endGroup = () => process.kill(-process.pid, 'SIGKILL');

spawn(program, args, { stdio: ['ignore', 'inherit', 'inherit'] }).on('exit', endGroup);
process.stdin.on('close', endGroup).resume();

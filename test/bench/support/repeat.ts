import { median, timed } from './timing.ts';

/** In milliseconds, to three decimals. */
export async function medianTime(runs: number, work: () => unknown): Promise<number> {
  const times = [];
  for (let run = 0; run < runs; run++) times.push((await timed(work)).ms);
  return Number(median(times).toFixed(3));
}

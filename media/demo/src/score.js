// A hole is { par, strokes }. Its strokes are null if it was not played.

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

export function strokes(holes) {
  return sum(holes.map((hole) => hole.strokes ?? 0));
}

export function par(holes) {
  return sum(holes.map((hole) => hole.par));
}

/** As golfers write it: +2, -1, or E for even. */
export function againstPar(holes) {
  const difference = strokes(holes) - par(holes);
  if (difference === 0) return 'E';
  return difference > 0 ? `+${difference}` : String(difference);
}

import * as score from './score.js';

const row = (label, cells) => label.padEnd(8) + cells.map((cell) => String(cell ?? '-').padStart(3)).join('');

export function card({ course, date, holes }) {
  const numbers = holes.map((_, index) => index + 1);
  const pars = holes.map((hole) => hole.par);
  const strokes = holes.map((hole) => hole.strokes);
  return [
    `${course}, ${date}`,
    row('Hole', numbers),
    row('Par', pars),
    row('Strokes', strokes),
    `Total: ${score.strokes(holes)}`,
  ].join('\n');
}

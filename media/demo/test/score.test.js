import assert from 'node:assert/strict';
import { test } from 'node:test';
import { againstPar, par, strokes } from '../src/score.js';

const round = (...taken) => [4, 3, 4].map((holePar, index) => ({ par: holePar, strokes: taken[index] }));

test('strokes add up', () => assert.equal(strokes(round(5, 3, 4)), 12));
test('a hole that was not played adds no strokes', () => assert.equal(strokes(round(5, 3, null)), 8));
test('par adds up', () => assert.equal(par(round(5, 3, 4)), 11));
test('over par has a plus sign', () => assert.equal(againstPar(round(6, 3, 4)), '+2'));
test('under par has a minus sign', () => assert.equal(againstPar(round(3, 3, 4)), '-1'));
test('even par is E', () => assert.equal(againstPar(round(4, 3, 4)), 'E'));
test('only the holes played count against par', () => assert.equal(againstPar(round(5, 3, null)), '+1'));

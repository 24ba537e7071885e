import { readdirSync, readFileSync } from 'node:fs';
import { card } from './card.js';

const folder = new URL('../rounds/', import.meta.url);

for (const name of readdirSync(folder)) {
  console.log(card(JSON.parse(readFileSync(new URL(name, folder), 'utf8'))), '\n');
}

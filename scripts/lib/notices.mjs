import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readJson } from './dependencies.mjs';
import { root } from './places.mjs';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/** The licence of each package that one of `files` comes from. */
export function thirdPartyNotices(files) {
  const folders = files.flatMap((file) => PACKAGE_FOLDER.exec(file.replaceAll('\\', '/')) ?? []);
  const notices = new Set([...new Set(folders)].map((folder) => notice(resolve(root, folder))));
  return ['Mulligan includes the following software.', ...[...notices].toSorted()].join(
    `\n\n${'-'.repeat(80)}\n\n`,
  );
}

function notice(folder) {
  const { name, version, license } = readJson(folder, 'package.json');
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice|thirdpartynotices)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

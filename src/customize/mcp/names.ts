import { contentHash } from '../../platform/hash.ts';

const MAX_NAME = 128;
const MAX_SERVER = 60;

/** `mcp__server__`. The server's part has no `__` of its own, so a rule for one server never matches another. */
export function prefixOf(server: string): string {
  return `mcp__${server
    .replace(/[^a-zA-Z0-9-]+/g, '_')
    .slice(0, MAX_SERVER)
    .replace(/_$/, '')}__`;
}

/** A server's tools or prompts by their full names, which the API accepts and which are all different. */
export function byFullName<Item extends { name: string }>(
  server: string,
  items: readonly Item[],
): Map<string, Item> {
  const own = new Set(items.map((item) => item.name));
  const named = new Map<string, Item>();
  for (const item of items) {
    const safe = item.name.replace(/[^\w-]/g, '_');
    const name = prefixOf(server) + safe;
    const clashes = safe !== item.name && (own.has(safe) || named.has(name));
    const marked = `${name.slice(0, MAX_NAME - 9)}_${contentHash(item.name).slice(0, 8)}`;
    named.set(clashes || name.length > MAX_NAME ? marked : name, item);
  }
  return named;
}

/** `*` stands for any text, and `\*` for a star. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split(/(?<!\\)\*/).map((part) => part.replaceAll('\\*', '*'));
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** The host is matched by itself, so that a star in it cannot reach into the path of another host. */
export function matchesUrl(pattern: string, url: URL): boolean {
  const [, origin = '', rest] = /^([^/]*(?:\/\/[^/]*)?)(.*)$/s.exec(pattern) ?? [];
  const anyPath = rest === '' && origin.endsWith('*');
  const host = `${url.protocol}//${url.hostname.replace(/\.$/, '')}`;
  const origins = url.port
    ? [`${host}:${url.port}`]
    : [host, `${host}:${/^(https|wss):/.test(host) ? 443 : 80}`];
  return (
    origins.some((each) => matchesWildcard(origin.toLowerCase(), each)) &&
    (anyPath || matchesWildcard(rest || '/', url.pathname + url.search))
  );
}

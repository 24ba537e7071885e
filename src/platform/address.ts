// Tells the public internet from this machine and its networks.
import type { LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';

export type Resolver = (hostname: string) => Promise<LookupAddress[]>;

export class PrivateAddressError extends Error {}

const LOCAL_NAME = /^[^.]*$|\.(?:localhost|local|localdomain|internal|intranet|lan|home|corp|home\.arpa)$/;

/** Whether an address or a host name is anything but public. It looks nothing up. */
export function isPrivateHost(host: string): boolean {
  const bare = host.toLowerCase().replaceAll(/^\[|\]$|\.+$/g, '');
  if (!ipaddr.isValid(bare)) return LOCAL_NAME.test(bare);
  const address = ipaddr.process(bare);
  const routed = address.kind() === 'ipv4' || address.match(ipaddr.parseCIDR('2000::/3'));
  return !routed || address.range() !== 'unicast';
}

/** A socket's lookup. The socket connects to the very addresses that were checked, so a name cannot change between. */
export function guardedLookup(resolve: Resolver, allowPrivate: boolean): LookupFunction {
  return (hostname, options, callback) => {
    resolve(hostname).then(
      (addresses) => {
        if (!allowPrivate && addresses.some(({ address }) => isPrivateHost(address))) {
          callback(new PrivateAddressError(`${hostname} has a private address`), []);
        } else if (options.all) callback(null, addresses);
        else callback(null, addresses[0]?.address ?? '', addresses[0]?.family);
      },
      (error: NodeJS.ErrnoException) => callback(error, []),
    );
  };
}

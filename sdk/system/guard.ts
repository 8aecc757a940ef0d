import { lookup } from 'node:dns/promises'
import { isIP, type LookupFunction } from 'node:net'
import ipaddr from 'ipaddr.js'

export interface Guard {
  /** Lets loopback addresses through, over plain HTTP too. For the local chain alone. */
  allowLoopback: boolean
  /** A host name's addresses; the system's resolver by default. */
  resolve?(hostname: string): Promise<string[]>
}

/** Refuses a URL that could never be fetched. What its host resolves to is checked on connecting. */
export function checkUrl(text: string | URL, guard: Guard): URL {
  if (!URL.canParse(text)) throw new GuardError('it is not a URL')
  const url = new URL(text)
  if (url.protocol !== 'https:' && !(url.protocol === 'http:' && guard.allowLoopback)) {
    throw new GuardError('it is not an https URL')
  }
  if (url.username || url.password) throw new GuardError('it has a user name or password in it')
  const host = url.hostname.replace(/^\[|\]$/g, '')
  if (isIP(host)) checkAddress(host, url.protocol, guard)
  return url
}

export function checkAddress(address: string, protocol: string, { allowLoopback }: Guard): void {
  // An IPv4 address wrapped in IPv6 is judged as itself. Other wrappings (NAT64, 6to4, Teredo) aren't "unicast".
  const parsed = ipaddr.process(address)
  if (parsed.range() === 'loopback' && allowLoopback) return
  const isAllocated = parsed.kind() === 'ipv4' || parsed.match(ipaddr.parseCIDR('2000::/3'))
  if (parsed.range() !== 'unicast' || !isAllocated) throw new GuardError('its address is not public')
  if (protocol !== 'https:') throw new GuardError('it is not an https URL')
}

/** Resolves a name for a socket, which then connects to the very addresses that were checked. */
export function guardedLookup(protocol: string, guard: Guard): LookupFunction {
  const resolve =
    guard.resolve ?? (async (name) => (await lookup(name, { all: true })).map(({ address }) => address))
  async function allowed(hostname: string): Promise<{ address: string; family: number }[]> {
    const addresses = await resolve(hostname)
    for (const address of addresses) checkAddress(address, protocol, guard)
    return addresses.map((address) => ({ address, family: isIP(address) }))
  }
  return (hostname, { all }, callback) => {
    allowed(hostname).then(
      (found) => (all ? callback(null, found) : callback(null, found[0]?.address ?? '', found[0]?.family)),
      (error) => callback(error, ''),
    )
  }
}

export class GuardError extends Error {
  override readonly name = 'GuardError'

  constructor(readonly reason: string) {
    super(`The URL was refused: ${reason}.`)
  }
}

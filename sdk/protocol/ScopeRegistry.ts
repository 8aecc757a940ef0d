const registry = new Map<string, readonly string[]>([
  ['mcp:invoke', ['server', 'tool', 'max_invocations']],
  ['http:request', ['origin', 'method', 'max_rps', 'max_bytes_out']],
  ['lock:seal', ['recipient', 'mime', 'max_bytes']],
  ['lock:chat', ['recipient', 'max_bytes_per_msg', 'max_msgs']],
  ['stamp:sign', ['mime', 'max_bytes', 'content_hash_prefix']],
  ['vote:cast', ['poll_id', 'choice']],
  ['nostr:publish', ['kind', 'relay', 'max_bytes']],
  ['ln:send', ['max_sats', 'node', 'max_fee_sats']],
  ['pledge:create', ['max_bond_sats', 'mechanism', 'counterparty']],
  ['anthropic:tool', ['name']],
  ['openai:function', ['name']],
  ['vercel:tool', ['verb']],
  ['langgraph:tool', ['verb']],
])

/** The keys that a registered `product:verb` takes. */
export function keysOf(name: string): readonly string[] | undefined {
  return registry.get(name)
}

export function isIntegerKey(key: string): boolean {
  return key === 'kind' || key.startsWith('max_')
}

export function isInteger(value: string): boolean {
  return /^-?\d+$/.test(value) && Number.isSafeInteger(Number(value))
}

/**
 * What a registered key's value must be, if this one is not. Each rule leaves a thing one spelling, so that
 * `!=` cannot be dodged by changing case.
 */
export function expectation(key: string, value: string): string | undefined {
  if (isIntegerKey(key)) return isInteger(value) ? undefined : 'a whole number'
  switch (key) {
    case 'method':
      return /^[!#$%&'*+.^_`|~0-9A-Z-]+$/.test(value) ? undefined : 'an HTTP method in capitals'
    case 'node':
    case 'poll_id':
    case 'content_hash_prefix':
      return /^[0-9a-f]+$/.test(value) ? undefined : 'lowercase hex'
    case 'mime':
      return /^[a-z0-9][a-z0-9!#$&^_.+-]*\/[a-z0-9][a-z0-9!#$&^_.+-]*$/.test(value)
        ? undefined
        : 'a lowercase type/subtype with no parameters'
    case 'recipient':
    case 'counterparty':
      return /^(?:bc|tb|bcrt)1/i.test(value) && hasCapitals(value) ? 'a lowercase address' : undefined
    case 'server':
    case 'origin':
    case 'relay': {
      const origin = /^(?:[^/?#]*\/\/)?[^/?#]*/.exec(value)?.[0] ?? ''
      return value.includes('\\') || hasCapitals(origin)
        ? 'a URL with a lowercase scheme and host, and no backslash'
        : undefined
    }
    default:
      return undefined
  }
}

function hasCapitals(text: string): boolean {
  return text !== text.toLowerCase()
}

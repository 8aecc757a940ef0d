import { type Document, type Fields, listOf, objectOf, textOf } from './document.ts'

/** What the seller adds to a request. A buyer can set none of these names. */
export interface Additions {
  /** In lower case. */
  header: Map<string, string>
  query: Map<string, string>
  cookie: Map<string, string>
}

export interface Access {
  /** Secrets by the name of their security scheme; `*` serves any. Basic authentication takes `user:password`. */
  credentials?: Record<string, string>
  /** Sent with every call. */
  headers?: Record<string, string>
}

function schemesOf(document: Document): Fields {
  return objectOf(objectOf(document.root.components).securitySchemes)
}

export function assertKnownSchemes(document: Document, { credentials = {} }: Access): void {
  const known = Object.keys(schemesOf(document))
  for (const name of Object.keys(credentials)) {
    if (known.length === 0)
      throw new Error('it names no security scheme, so give the key as a header instead')
    if (name !== '*' && !known.includes(name))
      throw new Error(`it has no security scheme "${name}". It has ${known.join(', ')}`)
  }
}

/** Meets the first of an operation's security requirements that the seller can. Throws if there is none. */
export function additionsFor(document: Document, operation: Fields, access: Access): Additions {
  const requirements = listOf(operation.security ?? document.root.security)
    .slice(0, 20)
    .map((requirement) => Object.keys(objectOf(requirement)))
  const named = requirements.filter((names) => names.length > 0)
  for (const names of named) {
    const additions = plain(access)
    if (names.every((name) => add(additions, document, name, access))) return additions
  }
  if (named.length > 0 && named.length === requirements.length) {
    throw new Error(`it needs a credential for ${named.map((names) => names.join(' and ')).join(', or ')}`)
  }
  const additions = plain(access)
  // Many documents define a scheme and never say where it applies.
  if (operation.security === undefined && document.root.security === undefined) {
    Object.keys(schemesOf(document)).some((name) => add(additions, document, name, access))
  }
  return additions
}

function plain({ headers = {} }: Access): Additions {
  const header = new Map(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]))
  return { header, query: new Map(), cookie: new Map() }
}

function add(additions: Additions, document: Document, name: string, { credentials = {} }: Access): boolean {
  const scheme = document.follow(schemesOf(document)[name])
  const secret = Object.hasOwn(credentials, name) ? credentials[name] : credentials['*']
  const place =
    scheme.type === 'apiKey' && (scheme.in === 'query' || scheme.in === 'cookie') ? scheme.in : 'header'
  const given = scheme.type === 'apiKey' ? textOf(scheme.name) : 'authorization'
  const key = place === 'header' ? given.toLowerCase() : given
  if (secret === undefined) return additions[place].has(key)
  if (scheme.type === 'apiKey') additions[place].set(key, secret)
  else if (textOf(scheme.scheme).toLowerCase() === 'basic') {
    // An API that takes its key as the user name wants an empty password.
    const pair = secret.includes(':') ? secret : `${secret}:`
    additions.header.set(key, `Basic ${Buffer.from(pair).toString('base64')}`)
  } else additions.header.set(key, `Bearer ${secret.replace(/^bearer +/i, '')}`)
  return true
}

/** Every form in which the credentials are sent, or might be echoed. */
export function secretsOf({ credentials = {} }: Access): string[] {
  return Object.values(credentials).flatMap((secret) => [
    secret,
    `${secret}:`,
    secret.replace(/^bearer +/i, ''),
    secret.slice(secret.indexOf(':') + 1),
  ])
}

/// <reference lib="es2024.string" />

/** Whether a value is what JSON writes between braces. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/**
 * The RFC 8785 form, which is what `JSON.stringify` writes once every object's keys are in order. It throws for
 * a value that has none.
 *
 * @param plain `JSON.stringify(value)`, if it is at hand. A value that is in order is then not written again.
 */
export function canonical(value: unknown, plain?: string): string {
  const ordered = inOrder(value)
  return ordered === value && plain !== undefined ? plain : JSON.stringify(ordered)
}

/** Copies only what is out of order. */
function inOrder(value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`JSON has no ${value}`)
  if (typeof value === 'string' && !value.isWellFormed()) throw new Error('a string has a lone surrogate')
  if (typeof value !== 'object' || value === null) return value
  if ('toJSON' in value && typeof value.toJSON === 'function') return inOrder(value.toJSON())
  if (isObject(value)) return membersInOrder(value)
  const given = value as unknown[]
  const items = given.map(inOrder)
  return items.every((item, index) => item === given[index]) ? given : items
}

function membersInOrder(given: Record<string, unknown>): object {
  const keys = Object.keys(given)
  let isSame = keys.every((key, index) => index === 0 || (keys[index - 1] as string) < key)
  if (!isSame) keys.sort()
  const copy: Record<string, unknown> = Object.hasOwn(given, '__proto__') ? Object.create(null) : {}
  for (const key of keys) {
    inOrder(key)
    copy[key] = inOrder(given[key])
    isSame &&= copy[key] === given[key]
  }
  if (isSame) return given
  // An object lists keys such as "9" and "10" first and by number, whatever order it got them in.
  return keys.some((key) => key >= '0' && key < ':') ? new Proxy(copy, { ownKeys: () => keys }) : copy
}

/**
 * About how many characters a value's JSON has, at a cost that long strings don't add to. Its UTF-8 is never more
 * than six times that.
 */
export function roughLength(value: unknown): number {
  if (typeof value === 'string') return value.length + 3
  if (typeof value !== 'object' || value === null) return 5
  let length = 3
  if (Array.isArray(value)) for (const item of value) length += roughLength(item)
  else for (const [key, member] of Object.entries(value)) length += key.length + 3 + roughLength(member)
  return length
}

const secretName = /key|token|secret|pass|pwd|auth|credential|cookie|signature|dsn|(?:^|[_-])(?:pat|sig)$/i
/** Anything shorter would match ordinary words. */
const shortest = 6
const mask = '[redacted]'

/** The credentials among named values, such as an environment or headers. */
export function secretsAmong(values: Iterable<[name: string, value: string]>): string[] {
  return [...values].flatMap(([name, value]) =>
    // What follows "Bearer" is the secret, and may be echoed alone.
    secretName.test(name) ? [value, value.replace(/^(?:bearer|basic|token) +/i, '')] : secretsInUrl(value),
  )
}

/** A URL's password, its keys in the query, and any part of its path that is long enough to be a token. */
export function secretsInUrl(text: string): string[] {
  if (!text.includes('://') || !URL.canParse(text)) return []
  const { password, pathname, searchParams } = new URL(text)
  const tokens = pathname.split('/').filter((part) => /^(?=.*\d)[\w=-]{24,}$/.test(part))
  const keys = [...searchParams].flatMap(([name, value]) => (secretName.test(name) ? [value] : []))
  return [password, ...tokens, ...keys].filter(Boolean)
}

/** The credentials in each of a command's arguments: `--api-key X`, `--token=X`, or a URL that holds one. */
export function secretsInArguments(args: readonly string[]): string[][] {
  return args.map((argument, index) => {
    const [, name, value] = /^(-{0,2}[\w-]+)(?:=|: +)(.*)$/s.exec(argument) ?? []
    if (name && value) return secretsAmong([[name, value]])
    const flag = args[index - 1] ?? ''
    return secretsAmong([[/^--[\w-]+$/.test(flag) && !argument.startsWith('-') ? flag : '', argument]])
  })
}

export interface Redactor {
  text(text: string): string
  /** A JSON value with no secret in any of its strings or keys. */
  value<T>(value: T): T
}

/** Removes secrets as they stand, and as a URL, JSON or base64 would spell them. */
export function redactor(secrets: readonly string[]): Redactor {
  const spellings = secrets
    .filter((secret) => secret.length >= shortest)
    .flatMap((secret) => [
      secret,
      new URLSearchParams([['', secret]]).toString().slice(1),
      encodeURIComponent(Buffer.from(secret).toString()),
      JSON.stringify(secret).slice(1, -1),
      secret.replaceAll('/', '\\/'),
      Buffer.from(secret).toString('base64').replace(/=+$/, ''),
    ])
  const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length)
  const text = (given: string): string =>
    longestFirst.reduce((clean, secret) => clean.replaceAll(secret, mask), given)

  function walk(value: unknown): unknown {
    if (typeof value === 'string') return text(value)
    if (typeof value !== 'object' || value === null) return value
    if (Array.isArray(value)) return value.map(walk)
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [text(key), walk(child)]))
  }
  return { text, value: <T>(value: T): T => (longestFirst.length === 0 ? value : (walk(value) as T)) }
}

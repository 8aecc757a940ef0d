/** Controls, direction overrides, and the invisible characters in which instructions can hide from a person. */
const unseen = /[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029]+/gu

/** A stranger's text as one visible line of bounded length, safe for a terminal or a model's context. */
export function plainText(text: string, longest: number): string {
  const line = text
    .slice(0, longest * 4)
    .replace(unseen, ' ')
    .replace(/\s+/g, ' ')
    .trim()
  return line.length > longest ? `${line.slice(0, longest - 1).replace(/\p{Cs}$/u, '')}…` : line
}

/** The gist of an error, without the request dump that viem appends. */
export function gist(error: unknown): string {
  if (!(error instanceof Error)) return plainText(String(error), 300)
  const text = 'shortMessage' in error ? String(error.shortMessage) : error.message
  return plainText(text, 300).replace(/\.$/, '')
}

/** What tools really carry: quotes, line breaks, brackets and letters beyond ASCII. */
const line = '{"city": "Zürich", "note": "It’s 21 °C [dry]"},\nThe quick brown fox jumps over the lazy dog.\n'

/** Text of about so many bytes. */
export function prose(bytes: number): string {
  return line.repeat(bytes / Buffer.byteLength(line))
}

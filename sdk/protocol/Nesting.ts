/** Whether a value has more than `levels` of objects and arrays inside one another. It looks no deeper. */
export function exceeds(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  if (levels === 0) return true
  for (const child of Array.isArray(value) ? value : Object.values(value)) {
    if (exceeds(child, levels - 1)) return true
  }
  return false
}

const [quotation, backslash, brace, bracket] = [...'"\\{['].map((char) => char.charCodeAt(0))

/** Whether a JSON text opens more than `most` objects and arrays. Parsed, each takes some thirty times its text. */
export function opensMoreThan(text: string, most: number): boolean {
  if (text.length <= most || occurrences(text, '{') + occurrences(text, '[') <= most) return false
  let [opened, inString] = [0, false]
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === quotation) inString = !inString
    else if (inString) at += code === backslash ? 1 : 0
    else if ((code === brace || code === bracket) && ++opened > most) return true
  }
  return false
}

/** Many times quicker than a walk that tells which are inside strings. */
function occurrences(text: string, char: string): number {
  let count = 0
  for (let at = text.indexOf(char); at >= 0; at = text.indexOf(char, at + 1)) count++
  return count
}

/** `{{input}}`, `{{table}}` or `{{table.rows[0].city}}`. A backslash before it makes it plain text. */
const reference = /(\\?)\{\{\s*([A-Za-z_]\w*)((?:\.[^\s.[\]{}]+|\[\d+\]|\["[^"{}]*"\])*)\s*\}\}/g

export interface Reference {
  /** `input`, or an earlier step's name. */
  source: string
  path: string[]
  text: string
}

/** Replaces references in one pass, so that what they bring in is never read for more. */
export function replaceReferences(template: string, resolve: (reference: Reference) => string): string {
  return template.replace(reference, (text, backslash: string, source: string, path: string) => {
    if (backslash) return text.slice(1)
    const parts = [...path.matchAll(/\.([^.[]+)|\[(\d+)\]|\["([^"]*)"\]/g)]
    return resolve({
      source,
      path: parts.map(([, key, index, quoted]) => key ?? index ?? quoted ?? ''),
      text,
    })
  })
}

export function referencesIn(template: string): Reference[] {
  const found: Reference[] = []
  replaceReferences(template, (each) => {
    found.push(each)
    return ''
  })
  return found
}

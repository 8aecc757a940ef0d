const longestWord = 40

/**
 * The distinct words of a listing or a query, without case or accents. `getHTMLPage` and `get_html_page` give
 * the same three words. They hold only letters and digits, so they are safe inside a text search query.
 */
export function wordsOf(...texts: (string | null | undefined)[]): string[] {
  const plain = texts
    .join(' ')
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
  const split = plain.replace(/(\p{Ll})(?=\p{Lu})|(\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, '$1$2 ')
  const words = split
    .normalize('NFC')
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu)
  return [...new Set(words)].filter((word) => word.length <= longestWord)
}

/** What a listing is found by: its words, and those such as `GitHub` also whole, as people type them. */
export function indexedWords(...texts: (string | null | undefined)[]): string[] {
  return [...new Set([...wordsOf(...texts), ...wordsOf(texts.join(' ').toLowerCase())])]
}

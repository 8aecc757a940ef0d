/** Controls but tab and newline, half characters, and invisible ones that can hide or reorder text. */
const unseen = /[^\P{Cc}\t\n]|[\p{Cs}\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu

/** A stranger's text as it may be stored and shown. It is still to be escaped wherever it goes. */
export function boundedText(text: string, longest: number): string {
  const cut = text.length > longest ? `${text.slice(0, longest - 1)}…` : text
  return cut.replace(unseen, '').trim()
}

export function boundedLine(text: string, longest: number): string {
  return boundedText(text.replace(/\s+/g, ' '), longest)
}

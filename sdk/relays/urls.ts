/** One spelling for each relay, so that none is counted twice towards a quorum. */
export function parseRelayUrls(texts: readonly string[]): string[] {
  const urls = texts.flatMap((text) => text.split(/[\s,;]+/)).filter(Boolean)
  const normalized = urls.map((text) => {
    const url = URL.parse(text.includes('://') ? text : `wss://${text}`)
    if (!url || !/^wss?:$/.test(url.protocol)) {
      throw new Error(`"${text}" is not a relay. Write its wss:// address.`)
    }
    url.hash = ''
    return url.href.replace(/\/$/, '')
  })
  return [...new Set(normalized)]
}

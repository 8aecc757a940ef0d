/** A file's text, piece by piece, as an editor or a shell saved it. */
export async function* textOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  const reader = stream.getReader()
  let decoder: TextDecoder | undefined
  try {
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      // Windows PowerShell saves text as UTF-16.
      decoder ??= new TextDecoder(part.value[0] === 0xff ? 'utf-16le' : 'utf-8')
      yield decoder.decode(part.value, { stream: true })
    }
  } finally {
    reader.cancel().catch(() => {})
  }
}

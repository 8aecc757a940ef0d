import { readFile } from 'node:fs/promises'
import { packBundle } from '../sdk/bridge/bundle.ts'

/** The bridge as one file. The web app runs in the package's root, where the build put it. */
export function bridgeScript(): Promise<Uint8Array> {
  return readFile('dist/bridge/farebox.mjs')
}

let bundle: Uint8Array | undefined

/** The bridge for Claude Desktop. Zipping it blocks the server, so that is done once. */
export async function bridgeBundle(market: string): Promise<Uint8Array> {
  bundle ??= packBundle(await bridgeScript(), market)
  return bundle
}

export function attachment(name: string, content: Uint8Array): Response {
  return new Response(content as Uint8Array<ArrayBuffer>, {
    headers: {
      'content-type': 'application/octet-stream',
      'content-disposition': `attachment; filename="${name}"`,
    },
  })
}

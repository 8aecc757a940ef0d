import { join } from 'node:path'
import { type Client, type ClientOptions, createClient } from './client/client.ts'
import type { Json } from './client/journal.ts'
import * as Deployment from './protocol/Deployment.ts'
import { fileJournal } from './system/file-journal.ts'
import { guardedPost } from './system/guarded-post.ts'
import { homeFolder } from './system/home.ts'
import { loadNativeCrypto } from './system/native-crypto.ts'

type Wired = 'journal' | 'fetch' | 'crypto'

export interface NodeClientOptions extends Omit<ClientOptions, Wired>, Partial<Pick<ClientOptions, Wired>> {
  /** The folder that holds the journal: `FAREBOX_HOME`, or the user's config folder, by default. */
  home?: string
}

/** A client with a journal on disk, native signing, and no way into the network that it runs in. */
export async function createNodeClient({
  home = homeFolder(),
  ...options
}: NodeClientOptions): Promise<Client> {
  return createClient({
    ...options,
    journal: options.journal ?? fileJournal<Json>(join(home, 'journal')),
    fetch: options.fetch ?? guardedPost({ allowLoopback: Deployment.allowsLoopback(options.deployment) }),
    crypto: options.crypto ?? (await loadNativeCrypto()),
  })
}

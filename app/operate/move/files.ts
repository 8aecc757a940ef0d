import { strToU8, zipSync } from 'fflate'
import type { Hex } from 'viem'
import { generatePrivateKey } from 'viem/accounts'
import type { Deployment } from '../../../sdk/protocol/Deployment.ts'
import type { OwnConfig } from '../../../server/hosting/host/own-config.ts'
import { download } from '../../_ui/download.ts'

/** A zip entry that Unix unpacks as a file which only its owner can read. */
const ownerOnly = { os: 3, attrs: (0o100600 << 16) >>> 0 }

/** Gives the hot key that is in the files. */
export function downloadFiles(
  config: OwnConfig['config'],
  deployment: Deployment,
  hotKey = generatePrivateKey(),
): Hex {
  const json = (value: object): Uint8Array => strToU8(`${JSON.stringify(value, null, 2)}\n`)
  const zip = zipSync({
    'farebox-node.json': json(config),
    'deployment.json': json(deployment),
    'farebox-node/hot-key': [strToU8(`${hotKey}\n`), ownerOnly],
  })
  download('farebox-node.zip', 'application/zip', zip as BlobPart)
  return hotKey
}

// The stack's node, which sells the seeded services.

import { join } from 'node:path'
import { runUntilSignal } from '../../node-runtime/index.ts'
import { createJobPool } from '../../node-runtime/packs/job-pool.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { readConfigFile } from '../../sdk/system/config-file.ts'
import { loadSecrets } from './data-folder.ts'
import { seededServices } from './seeded-services.ts'

const [folder = '', port] = process.argv.slice(2)
const deployment = await readConfigFile(join(folder, 'deployment.json'), Deployment.schema)
const pool = createJobPool()
await runUntilSignal({
  chain: { deployment, hotKey: DevKeys.key(deployment, 'hotKey') },
  services: seededServices.map(({ id, tools }) => ({ id, tools: tools(pool) })),
  folder: join(folder, 'node'),
  token: (await loadSecrets(folder)).nodeToken,
  host: '127.0.0.1',
  port: Number(port),
})
await pool.close()
process.exit(0)

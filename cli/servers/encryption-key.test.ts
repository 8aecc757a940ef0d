import { readFileSync } from 'node:fs'
import { afterAll, expect, test } from 'vitest'
import { createAgent } from '../../server/agents/agents.ts'
import { newNode } from '../../server/hosting/hosted-node.ts'
import { person } from '../../test/chain.ts'
import { startServer } from '../../test/server.ts'
import { assertEncryptionKey } from './encryption-key.ts'

const server = await startServer()
afterAll(server.stop)
const { env, db } = server
const other = { ...env, encryptionKey: 'x'.repeat(32) }
const [remedy = ''] = /TRUNCATE .*? CASCADE/.exec(readFileSync('docs/deployment.md', 'utf8')) ?? []

test.each([
  ['an agent', () => createAgent(server, person().address, { spec: '{}', modelId: null })],
  ['a hosted node', () => db.hostedNode.create({ data: newNode(env, person().address) })],
])(
  'another key is refused while the database holds %s, until it is emptied as documented',
  async (_, store) => {
    await store()
    await assertEncryptionKey(env)
    await expect(assertEncryptionKey(other)).rejects.toThrow("doesn't open this database's secrets")
    await db.$executeRawUnsafe(remedy)
    await assertEncryptionKey(other)
  },
)

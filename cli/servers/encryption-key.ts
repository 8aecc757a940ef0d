import pg from 'pg'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import type { Environment } from '../../server/environment.ts'
import { type Place, unseal } from '../../server/secrets.ts'

const samples = `
  (SELECT ARRAY['Agent', id::text, 'sessionSecret'] AS place, "sessionSecret" AS sealed FROM "Agent" LIMIT 5) UNION ALL
  (SELECT ARRAY['HostedNode', operator::text, 'hotKeySecret'], "hotKeySecret" FROM "HostedNode" LIMIT 5)`

/** A process with another key would seal new secrets beside the old, and then no one key would open them all. */
export async function assertEncryptionKey(
  env: Pick<Environment, 'databaseUrl' | 'encryptionKey'>,
): Promise<void> {
  const client = new pg.Client(env.databaseUrl)
  await client.connect()
  const { rows } = await client.query<{ place: Place; sealed: string }>(samples).finally(() => client.end())
  if (rows.length === 0 || rows.some(({ place, sealed }) => attempt(() => unseal(env, place, sealed)))) return
  throw new Error(
    "FAREBOX_ENCRYPTION_KEY doesn't open this database's secrets. Use the key that it was made with; docs/deployment.md says what to do if that is lost.",
  )
}

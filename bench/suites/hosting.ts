import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { loadSecrets } from '../../cli/stack/data-folder.ts'
import { loopback } from '../../cli/stack/parts.ts'
import { portsAt } from '../../cli/stack/ports.ts'
import type { Resources } from '../../server/context.ts'
import { connect } from '../../server/database.ts'
import { parseEnvironment } from '../../server/environment.ts'
import { appRouter } from '../../server/router.ts'
import { attachChain, type Person } from '../../test/chain.ts'
import { listHosted } from '../../test/host.ts'
import { type RunningUp, runUp } from '../../test/stack.ts'
import { type Figure, median, percentile, type Suite } from '../report.ts'

const tenants = 20
const sessions = 100_000

/** From the wizard's first step to "live" in the catalogue, with a wallet that signs at once. */
async function goLive(
  resources: Resources,
  chain: Parameters<typeof listHosted>[0],
  owner: Person,
): Promise<number> {
  const api = appRouter.createCaller({ ...resources, user: owner.address })
  const start = performance.now()
  const { listing } = await listHosted(chain, api, { owner })
  while (!(await api.catalogue.service({ id: listing.id }))?.live) {
    assert.ok(performance.now() - start < 120_000, `service ${listing.id} did not go live`)
    await sleep(50)
  }
  return (performance.now() - start) / 1000
}

async function timeDashboard(resources: Resources, { address }: Person, gross: bigint): Promise<number> {
  const { operate } = appRouter.createCaller({ ...resources, user: address })
  const times: number[] = []
  for (let turn = 0; turn < 65; turn++) {
    const start = performance.now()
    assert.equal((await operate.overview({ page: 1 })).earnings.gross, gross)
    times.push(performance.now() - start)
  }
  return percentile(times.slice(5), 0.95)
}

async function measure(up: RunningUp, resources: Resources): Promise<Figure[]> {
  const chain = await attachChain(up.file)
  const megabytes = (): number =>
    Number(execFileSync('ps', ['-o', 'rss=', '-p', `${up.file.pids.host}`])) / 1024
  const [owner, empty] = [await chain.buyer(), megabytes()]
  const seconds = [await goLive(resources, chain, owner)]
  while (seconds.length < tenants) seconds.push(await goLive(resources, chain, await chain.buyer()))
  const full = megabytes()

  const fresh = await timeDashboard(resources, owner, 0n)
  await resources.db.$executeRawUnsafe(`
    INSERT INTO "Session" (id, status, "serviceId", operator, client, signer, asset, price, deposit, spent,
      "expiresAt", "openedAt", "closedAt", "openedBlock", "closedBlock", "openedTx", "closedTx")
    SELECT 1000 + n, 'settled', 7, '${owner.address}', '', '', '', 1000, 1000, 1000, now(), now(), now(), n, n, n, n
    FROM generate_series(1, ${sessions}) n;
    INSERT INTO "GasCharge" SELECT operator, "closedTx", "closedBlock", 1e14 FROM "Session"`)
  await resources.db.$executeRaw`VACUUM ANALYZE`
  const busy = await timeDashboard(resources, owner, BigInt(sessions) * 1000n)
  return [
    { name: `Wallet to live listing, median of ${tenants} operators`, value: median(seconds), unit: 's' },
    {
      name: 'Wallet to live listing, slowest',
      value: Math.max(...seconds),
      unit: 's',
      target: { atMost: 60 },
    },
    { name: 'Host memory, no tenant', value: empty, unit: 'MB' },
    { name: `Host memory, ${tenants} tenants`, value: full, unit: 'MB' },
    { name: "Dashboard's data, new operator, p95", value: fresh, unit: 'ms', target: { atMost: 50 } },
    {
      name: "Dashboard's data, 100,000 sessions of its own, p95",
      value: busy,
      unit: 'ms',
      target: { atMost: 50 },
    },
  ]
}

/** The built stack's host, worker and database. The router runs in this process, as its pages need a sign-in. */
export const run: Suite = async () => {
  const up = await runUp()
  const db = connect(up.file.database)
  try {
    const secrets = await loadSecrets(up.data)
    const env = parseEnvironment({
      DATABASE_URL: up.file.database,
      FAREBOX_DEPLOYMENT: `${up.data}/deployment.json`,
      NEXTAUTH_URL: up.file.web,
      NEXTAUTH_SECRET: secrets.authSecret,
      FAREBOX_ENCRYPTION_KEY: secrets.encryptionKey,
      FAREBOX_HOST_URL: loopback(portsAt(up.portOffset).host),
    })
    return await measure(up, { env, db, chain: await attachChain(up.file) })
  } finally {
    await db.$disconnect()
    await up.stop()
  }
}

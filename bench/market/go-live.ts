import { execFileSync } from 'node:child_process'
import pMap from 'p-map'
import type { Person } from '../../test/chain.ts'
import { listHosted } from '../../test/host.ts'
import { type Figure, median } from '../report.ts'
import { type Stage, until } from './stage.ts'

/** Each owner goes from the wizard's first step to "live" in the catalogue, five at a time. Wallets sign at once. */
export async function timeGoingLive(stage: Stage, owners: Person[]): Promise<Figure[]> {
  const { up, chain, db } = stage
  const megabytes = (): number =>
    Number(execFileSync('ps', ['-o', 'rss=', '-p', `${up.file.pids.host}`])) / 1024
  async function goLive(owner: Person): Promise<number> {
    const start = performance.now()
    const { listing } = await listHosted(chain, stage.as(owner), { owner })
    await until('a hosted service', () => db.service.count({ where: { id: listing.id, live: true } }))
    return (performance.now() - start) / 1000
  }
  const empty = megabytes()
  const seconds = await pMap(owners, goLive, { concurrency: 5 })
  return [
    {
      name: `Wallet to live listing, median of ${owners.length} operators`,
      value: median(seconds),
      unit: 's',
    },
    {
      name: 'Wallet to live listing, slowest',
      value: Math.max(...seconds),
      unit: 's',
      target: { atMost: 60 },
    },
    { name: 'Host memory, no tenant', value: empty, unit: 'MB' },
    { name: `Host memory, ${owners.length} tenants`, value: megabytes(), unit: 'MB' },
  ]
}

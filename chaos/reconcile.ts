import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import pMap from 'p-map'
import { createLogger } from '../node-runtime/log.ts'
import { settingsSchema } from '../node-runtime/settings.ts'
import { openStorage } from '../node-runtime/store/storage.ts'
import * as Sessions from '../sdk/chain/Sessions.ts'
import type { Session } from '../sdk/protocol/Session.ts'
import { fileJournal } from '../sdk/system/file-journal.ts'
import { units } from '../server/database.ts'
import type { Books, Payer } from './books.ts'
import { until } from './patience.ts'
import { price, type World } from './world.ts'

/** All but `sessions`, `runs` and `abandoned` must be nothing. */
export interface Reckoning {
  sessions: number
  runs: number
  /** Calls that were paid for once, and whose caller never came back for the result. */
  abandoned: number
  servedUnpaid: number
  /** Payments beyond one for each result, and for each abandoned call that ran. */
  paidTwice: number
  vouchersLost: number
  /** Calls that ran a tool with side effects more than once. */
  ranTwice: number
  findings: string[]
}

/** Stops the nodes, and holds the chain against their stores, the buyers' books and journals, and the tools' records. */
export async function reconcile(world: World, books: Books): Promise<Reckoning> {
  const { chain } = world
  const ids = Array.from({ length: Number(await Sessions.count(chain)) }, (_, n) => BigInt(n + 1))
  const sessions = (await pMap(ids, (id) => Sessions.get(chain, id), { concurrency: 8 })) as Session[]
  const findings = [...books.findings, ...world.crashes.map((crash) => `stopped unasked: ${crash}`)]
  for (const { id, status } of sessions) if (status === 'open') findings.push(`session ${id} never closed`)
  if (!(await until(() => isIndexed(world, sessions), 30_000, 500)))
    findings.push('the index differs from the chain')
  await world.stopParts()

  const { runs, acted, ranTwice } = readRuns(world, books, findings)
  const stored = await readStores(world)
  const counts = { abandoned: 0, servedUnpaid: 0, paidTwice: 0, vouchersLost: 0 }
  for (const { id, spent, status } of sessions) {
    const served = stored.get(id) ?? 0n
    if (served === spent) continue
    counts.vouchersLost++
    findings.push(`session ${id} was ${status} for ${spent}, and its node's store has ${served}`)
  }
  for (const payer of books.payers) {
    const own = sessions.filter(({ client }) => client === payer.address)
    const extra = Number(own.reduce((sum, { spent }) => sum + spent, 0n) / price) - payer.results
    const abandoned = Math.max(0, Math.min(extra, payer.abandoned.filter((label) => acted.has(label)).length))
    // Session by session where that is known, so that a loss and a gain can't hide each other.
    const gaps = payer.totals
      ? [...new Set([...payer.totals.keys(), ...own.map(({ id }) => id)])].map((id) => {
          const spent = own.find((session) => session.id === id)?.spent ?? 0n
          return Number((spent - (payer.totals?.get(id) ?? 0n)) / price)
        })
      : [extra - abandoned]
    counts.abandoned += abandoned
    for (const gap of gaps) counts[gap < 0 ? 'servedUnpaid' : 'paidTwice'] += Math.abs(gap)
    if (gaps.some(Boolean))
      findings.push(`${payer.name} got ${payer.results} results and paid for ${payer.results + extra}`)
    findings.push(...(await checkJournal(payer, own)))
  }
  return { sessions: sessions.length, runs, ranTwice, ...counts, findings }
}

async function isIndexed({ server }: World, sessions: Session[]): Promise<boolean> {
  const rows = await server.db.session.findMany({ orderBy: { id: 'asc' } })
  const indexed = rows.map(({ id, status, spent }) => `${id} ${status} ${units(spent)}`)
  return indexed.join() === sessions.map(({ id, status, spent }) => `${id} ${status} ${spent}`).join()
}

function readRuns(
  { folder }: World,
  books: Books,
  findings: string[],
): { runs: number; ranTwice: number; acted: Set<string> } {
  const acted = new Set<string>()
  let [runs, ranTwice, delivered] = [0, 0, 0]
  for (const file of readdirSync(join(folder, 'runs'))) {
    for (const line of readFileSync(join(folder, 'runs', file), 'utf8').split('\n')) {
      const [tool, label = '', run] = line.split(' ')
      if (!run) continue
      runs++
      if (books.results.has(line)) delivered++
      if (tool !== 'act') continue
      if (acted.has(label)) {
        ranTwice++
        findings.push(`${label} ran twice`)
      }
      acted.add(label)
    }
  }
  const results = books.payers.reduce((sum, payer) => sum + payer.results, 0)
  if (delivered !== results) findings.push(`${results} results came from ${delivered} recorded runs`)
  return { runs, ranTwice, acted }
}

async function readStores({ folder, sellers, server }: World): Promise<Map<bigint, bigint>> {
  const served = new Map<bigint, bigint>()
  for (const [place, { parts }] of sellers.entries()) {
    const options = {
      folder: join(folder, `${parts[0]}`),
      databaseUrl: place ? server.env.databaseUrl : undefined,
    }
    const storage = await openStorage(options, settingsSchema.parse({}), createLogger('silent'))
    for await (const record of storage.vouchers.records()) served.set(record.session.id, record.served)
    await storage.close()
  }
  return served
}

/** A journal may be one call behind the chain, and then it has that call as pending. */
async function checkJournal({ name, home }: Payer, own: Session[]): Promise<string[]> {
  if (!home) return []
  const journal = fileJournal<{ id: string; total: string; pending?: object }>(join(home, 'journal'))
  const records = await journal.list('session/')
  journal.close()
  return records.flatMap(([, { id, total, pending }]) => {
    const spent = own.find((session) => `${session.id}` === id)?.spent
    const agrees = spent === BigInt(total) || (pending && spent === BigInt(total) + price)
    return agrees ? [] : [`${name}'s journal has ${total} for session ${id}, and the chain ${spent}`]
  })
}

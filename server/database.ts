import { PrismaPg } from '@prisma/adapter-pg'
import { Prisma, PrismaClient } from './generated/client.ts'

export { Prisma }
export type Database = PrismaClient
export type Transaction = Prisma.TransactionClient

const settings = [
  // Prisma's timestamps carry no zone and mean UTC, so SQL's now() must too.
  'timezone=UTC',
  // Compiling a query, or starting workers for it, costs more than any of ours takes to run.
  'jit=off',
  'max_parallel_workers_per_gather=0',
  // The default is a spinning disk's.
  'random_page_cost=1.1',
  // Every search reads all the words that wait to be merged into an index, by default up to 4 MB of them.
  'gin_pending_list_limit=64kB',
]

export function connect(databaseUrl: string): Database {
  const options = settings.map((setting) => `-c ${setting}`).join(' ')
  return new PrismaClient({
    adapter: new PrismaPg({ connectionString: databaseUrl, options, connectionTimeoutMillis: 10_000 }),
  })
}

/** An amount column as a bigint. Decimal arithmetic rounds at 20 digits, so convert before computing. */
export function units(value: Prisma.Decimal | null): bigint {
  return value ? BigInt(value.toFixed()) : 0n
}

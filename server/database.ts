import { PrismaPg } from '@prisma/adapter-pg'
import { Prisma, PrismaClient } from './generated/client.ts'

export { Prisma }
export type Database = PrismaClient
export type Transaction = Prisma.TransactionClient

export function connect(databaseUrl: string): Database {
  // Prisma's timestamps carry no zone and mean UTC, so SQL's now() must too. Compiling a query, or starting
  // workers for it, costs more than any of ours takes to run. The default price of a random read is a spinning disk's.
  const options = '-c timezone=UTC -c jit=off -c max_parallel_workers_per_gather=0 -c random_page_cost=1.1'
  return new PrismaClient({
    adapter: new PrismaPg({ connectionString: databaseUrl, options, connectionTimeoutMillis: 10_000 }),
  })
}

/** An amount column as a bigint. Decimal arithmetic rounds at 20 digits, so convert before computing. */
export function units(value: Prisma.Decimal | null): bigint {
  return value ? BigInt(value.toFixed()) : 0n
}

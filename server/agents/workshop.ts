import type pg from 'pg'
import type { Fetch } from '../../sdk/client/exchange.ts'
import type { Crypto } from '../../sdk/protocol/Crypto.ts'
import type { Resources } from '../context.ts'

/** What all of a worker's runs share. */
export interface Workshop extends Resources {
  /** For the statements of every step, which cost several times as much through Prisma. */
  pool: pg.Pool
  crypto: Crypto
  /** Guarded, as is every way out to a URL that a stranger wrote. */
  post: Fetch
  fetchNode: typeof fetch
  fetchModel: typeof fetch
  /** Aborts when the worker is to stop. */
  stopping: AbortSignal
  report(error: unknown): void
}

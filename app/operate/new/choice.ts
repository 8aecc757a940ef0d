import type { Inspection } from '../../../server/hosting/host/desk.ts'
import type { Source } from '../../../server/hosting/source.ts'

/** A source that has been read, with what its listing starts from. */
export interface Choice extends Inspection {
  source: Source
  category: string
  price: bigint
}

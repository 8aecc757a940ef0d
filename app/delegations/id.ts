import * as Envelope from '../../sdk/protocol/Envelope.ts'

/** A delegation's id from a URL. The chain spells the same id with 0x. */
export function readId(text: string): string | undefined {
  return Envelope.hash.safeParse(text.toLowerCase().replace(/^0x/, '')).data
}

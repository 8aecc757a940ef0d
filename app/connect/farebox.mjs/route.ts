import { attachment, bridgeScript } from '../../../server/downloads.ts'

export async function GET(): Promise<Response> {
  return attachment('farebox.mjs', await bridgeScript())
}

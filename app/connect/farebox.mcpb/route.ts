import { resources } from '../../../server/context.ts'
import { attachment, bridgeBundle } from '../../../server/downloads.ts'

export async function GET(): Promise<Response> {
  return attachment('farebox.mcpb', await bridgeBundle(resources().env.origin))
}

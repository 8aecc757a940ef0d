import { runUp } from '../test/stack.ts'

/** One `farebox up` for the whole run. `FAREBOX_E2E_DATA` names the folder of one that is already up. */
export default async function setUp(): Promise<(() => Promise<void>) | undefined> {
  if (process.env.FAREBOX_E2E_DATA) return undefined
  const up = await runUp()
  process.env.FAREBOX_E2E_DATA = up.data
  return up.stop
}

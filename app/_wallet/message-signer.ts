import type { Site } from '../_shell/site.tsx'
import { openWallet } from './connection.ts'
import { explain } from './explain.ts'

function fail(error: unknown): never {
  throw explain(error)
}

/** The signed-in wallet, for plain messages. What goes wrong is thrown as a `Failure`. */
export async function messageSigner(
  site: Site,
): Promise<{ address: string; sign(message: string): Promise<string> }> {
  const wallet = await openWallet(site).catch(fail)
  return { address: wallet.account.address, sign: (message) => wallet.signMessage({ message }).catch(fail) }
}

import { UnpairedError } from '../../sdk/bridge/buyer.ts'
import { loadPairing } from '../../sdk/bridge/pairing.ts'
import { openShop, type Shop } from '../../sdk/bridge/shop.ts'
import { describeError } from '../../sdk/bridge/wording.ts'
import { CallError } from '../../sdk/client/call-error.ts'
import { homeFolder } from '../../sdk/system/home.ts'

export interface JsonFlag {
  json?: true
}

export interface Report {
  /** For `--json`. Amounts and ids are decimal strings in the smallest unit. */
  data: unknown
  text: string
}

export function pairedShop(): Shop {
  const home = homeFolder()
  const pairing = loadPairing(home)
  if (!pairing) throw new UnpairedError(undefined)
  return openShop(home, pairing)
}

/** Prints what a buyer's command found. With `--json`, a failure is JSON on stdout too. */
export async function report({ json }: JsonFlag, work: () => Promise<Report>): Promise<void> {
  const print = (data: unknown): void =>
    console.log(
      JSON.stringify(data, (_key, value: unknown) => (typeof value === 'bigint' ? String(value) : value), 2),
    )
  try {
    const { data, text } = await work()
    if (json) print(data)
    else console.log(text)
  } catch (error) {
    const message = describeError(error)
    if (!json) throw new Error(message, { cause: error })
    print({
      error:
        error instanceof CallError
          ? { code: error.code, message, atRisk: error.atRisk }
          : { code: 'failed', message },
    })
    process.exitCode = 1
  }
}

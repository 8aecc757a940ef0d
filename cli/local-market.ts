import { resolve } from 'node:path'
import { marketInfo } from '../sdk/bridge/market.ts'
import { stackOption } from './options.ts'
import { packageRoot } from './stack/package-root.ts'
import { readStackFile } from './stack/stack-file.ts'

/** The market of the stack that runs from this folder or from the checkout, or else on the default port. */
export async function localMarket(data: string = stackOption.defaultValue): Promise<string> {
  const stack = (await readStackFile(data)) ?? (await readStackFile(resolve(packageRoot, data)))
  const market = stack?.web ?? 'http://127.0.0.1:3000'
  await marketInfo(market).catch((cause: unknown) => {
    throw new Error(
      'No market is running on this machine. Start one with "farebox up" (in a checkout, "npm start"), or name one with --market.',
      { cause },
    )
  })
  return market
}

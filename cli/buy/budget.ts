import { describeBudget } from '../../sdk/bridge/wording.ts'
import { type JsonFlag, pairedShop, report } from './shopping.ts'

export function budget(flags: JsonFlag): Promise<void> {
  return report(flags, async () => {
    const { client, link, pairing } = await pairedShop().buyer()
    const [figures, avoided] = await Promise.all([client.budget(), client.avoided()])
    return {
      data: { ...figures, avoided, account: pairing.account, link },
      text: describeBudget(figures, avoided, link),
    }
  })
}

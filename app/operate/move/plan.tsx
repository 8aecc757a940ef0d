import type { Hex } from 'viem'
import { privateKeyToAccount } from 'viem/accounts'
import * as Chain from '../../../sdk/chain/Chain.ts'
import * as Operators from '../../../sdk/chain/Operators.ts'
import type { HostedView } from '../../../server/hosting/services.ts'
import { rpc } from '../../_trpc/browser.tsx'
import { Hash } from '../../_ui/hash.tsx'
import { Failure } from '../../_wallet/failure.ts'
import type { Plan } from '../../_wallet/plan.ts'
import type { Step } from '../../_wallet/steps.ts'
import { ether } from '../ether.ts'
import { gasStep, until, updateStep } from '../steps.ts'

/** Resolves once the hosted node holds no voucher, and can take none. */
async function stopAndSettle(): Promise<void> {
  await rpc.hosting.setRunning.mutate({ isRunning: false })
  let problem: string | null | undefined
  async function isSettled(): Promise<boolean> {
    const node = await rpc.hosting.node.query()
    problem = node?.problem
    return node?.settled === true
  }
  const late = (): Failure =>
    new Failure(
      'It is still settling',
      `${problem ?? 'Its last settlements are not final yet.'} Your hot key has not changed. Try again in a few minutes.`,
    )
  await until(isSettled, late)
}

export function movePlan(services: HostedView[], url: string, key: Hex, gas: bigint): Plan {
  const hotKey = privateKeyToAccount(key)
  const rotate: Step['run'] = async ({ chain, wallet, signer }) => {
    if (await Operators.ofHotKey(chain, hotKey.address)) return
    // Asked again, as a retry starts here and the node may have been started in between.
    await stopAndSettle()
    const consent = await Operators.consent(chain, hotKey, signer.address)
    await Chain.send(chain, wallet, Operators.setHotKeyCall(chain, hotKey.address, consent))
  }
  return {
    title: 'Move your services',
    description: 'They take no calls from now until you start your own node.',
    facts: {
      To: <span className="wrap-anywhere">{url}</span>,
      'New hot key': <Hash value={hotKey.address} label="the new hot key's address" />,
      'Gas for it': ether(gas),
    },
    warning: 'The new key is only in the file that you downloaded. Check that you have it.',
    confirm: 'Move',
    steps: [
      { label: 'Stop the hosted node, and settle all that it served', run: stopAndSettle },
      { label: 'Make the new key your hot key', run: rotate },
      gasStep('Give it gas', () => hotKey.address),
      ...services.flatMap(({ serviceId: id, name }) =>
        id === null
          ? []
          : updateStep(`Point ${name} (service ${id}) at your node`, id, { endpoint: `${url}/s/${id}/mcp` }),
      ),
      { label: 'Delete the hosted node, and return its gas', run: () => rpc.hosting.removeNode.mutate() },
    ],
    done: 'Now start your node.',
  }
}

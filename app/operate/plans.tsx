import type { Address } from 'viem'
import * as Listing from '../../sdk/chain/Listing.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Stakes from '../../sdk/chain/Stakes.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import * as Descriptor from '../../sdk/protocol/Descriptor.ts'
import type { Card } from '../../server/catalogue/card.ts'
import type { HostedView } from '../../server/hosting/services.ts'
import { priceLabel } from '../_catalogue/standing.tsx'
import { rpc } from '../_trpc/browser.tsx'
import { Hash } from '../_ui/hash.tsx'
import { Failure } from '../_wallet/failure.ts'
import type { Plan } from '../_wallet/plan.ts'
import { type Step, sendStep } from '../_wallet/steps.ts'
import { ether } from './ether.ts'
import { gasStep, hostedKeyStep, until, updateStep } from './steps.ts'

type Listed = Pick<Card, 'id' | 'name' | 'price'>

export interface Draft {
  hotKey: Address
  service: HostedView
}

/** Every step does only what is still to do, so the same plan finishes a listing that was left half-way. */
export function publishPlan(
  { name, price }: Pick<HostedView, 'name' | 'price'>,
  costs: { stake: bigint; gas: bigint },
  save: () => Promise<Draft>,
): Plan {
  let draft: Draft
  let id: bigint
  const hotKey = (): Address => draft.hotKey
  const list: Step['run'] = async ({ chain, wallet }) => {
    const { name, summary, category, endpoint, price } = draft.service
    const { uri, hash } = Descriptor.inline({ name, summary })
    const service = await Listing.publish(chain, {
      owner: wallet,
      hotKey: { address: hotKey(), signTypedData: () => rpc.hosting.consent.mutate() },
      category,
      endpoint,
      pricePerCall: price,
      descriptorURI: uri,
      descriptorHash: hash,
    })
    id = service.id
  }
  const isLive = async (): Promise<boolean> => (await rpc.catalogue.service.query({ id }))?.live === true
  const late = (): Failure =>
    new Failure(
      'It is listed, but not live yet',
      'Nothing more is needed from your wallet. Your dashboard says why.',
    )
  return {
    title: `Put ${name} on sale`,
    description:
      'The stake, the listing and the earnings belong to your wallet. The marketplace holds only a key that can settle, and returns its unused gas when you leave.',
    facts: {
      'Price a call': priceLabel(price),
      Stake: costs.stake > 0n ? `${Amount.format(costs.stake)}, yours to unbond` : undefined,
      'Gas for the node': costs.gas > 0n ? `${ether(costs.gas)}` : undefined,
    },
    needs: costs.stake,
    confirm: 'Go live',
    steps: [
      { label: 'Set up the node', run: async () => (draft = await save()) },
      hostedKeyStep(hotKey),
      gasStep('Give it gas to settle with', hotKey),
      { label: costs.stake > 0n ? 'Stake, and list the service' : 'List the service', run: list },
      { label: 'Wait for the catalogue to find it', run: () => until(isLive, late) },
    ],
    done: `${name} is live.`,
  }
}

export function restoreKeyPlan(hotKey: Address): Plan {
  return {
    title: 'Let the hosted node settle again',
    description: 'Its key becomes your hot key, in place of the present one.',
    facts: { 'Hot key': <Hash value={hotKey} label="the hosted key's address" /> },
    confirm: 'Change the key',
    steps: [hostedKeyStep(() => hotKey)],
    done: 'The hosted node can settle again.',
  }
}

export function gasPlan(hotKey: Address, wei: bigint): Plan {
  return {
    title: `Send ${ether(wei)} to your hot key`,
    description: 'Your node pays for its settlements with it.',
    facts: { 'Hot key': <Hash value={hotKey} label="your hot key's address" /> },
    confirm: 'Send',
    steps: [sendStep('Send the gas', () => ({ to: hotKey, value: wei }))],
    done: 'Your node has gas.',
  }
}

export function stakePlan(amount: bigint): Plan {
  return {
    title: `Stake ${Amount.format(amount)}`,
    description: 'With the minimum stake, your services return to the catalogue.',
    facts: { 'Takes to unbond': 'One day' },
    needs: amount,
    confirm: 'Stake',
    steps: [
      {
        label: 'Stake it',
        run: ({ chain, wallet, signer }) => Stakes.add(chain, wallet, signer.address, amount),
      },
    ],
    done: 'You have the minimum stake.',
  }
}

export function pricePlan({ id, name, price }: Listed, pricePerCall: bigint): Plan {
  return {
    title: `Reprice ${name}`,
    description: 'Sessions that are open keep the price that they opened at.',
    facts: { 'Price now': priceLabel(price), 'New price': priceLabel(pricePerCall) },
    confirm: 'Reprice',
    steps: [updateStep('Change the listing', id, { pricePerCall })],
    done: 'New sessions open at the new price.',
  }
}

export function endpointPlan({ id, name }: Listed, endpoint: string): Plan {
  return {
    title: `Point ${name} at its hosted node`,
    description: 'Buyers are sent there from now on.',
    facts: { Host: new URL(endpoint).host },
    confirm: 'Update',
    steps: [updateStep('Change the listing', id, { endpoint })],
    done: 'The listing leads to your hosted node.',
  }
}

function activeStep(id: bigint, active: boolean): Step {
  return sendStep(active ? 'Resume the listing' : 'Pause the listing', (chain) =>
    Services.setActiveCall(chain, id, active),
  )
}

export function activePlan({ id, name }: Listed, active: boolean): Plan {
  const verb = active ? 'Resume' : 'Pause'
  return {
    title: `${verb} ${name}`,
    description: active
      ? 'It returns to the catalogue.'
      : 'No new session opens. Those that are open are served and settled as usual.',
    facts: { Service: `${id}` },
    confirm: verb,
    steps: [activeStep(id, active)],
    done: active ? `${name} is on sale again.` : `${name} is paused.`,
  }
}

export function deletePlan({ id, name, serviceId }: HostedView, isActive: boolean, isLast: boolean): Plan {
  return {
    title: `Delete ${name}`,
    description: 'Its open sessions are settled, and the marketplace forgets its source and its key.',
    facts: { Service: serviceId === null ? 'Not listed' : `${serviceId}` },
    warning: isLast
      ? 'Your hosted node goes with it, and returns its unused gas. Your stake stays until you unbond it.'
      : undefined,
    confirm: 'Delete',
    steps: [
      ...(isActive && serviceId !== null ? [activeStep(serviceId, false)] : []),
      { label: 'Settle its sessions and delete it', run: () => rpc.hosting.remove.mutate({ id }) },
    ],
    done: isLast ? 'The node is erased as soon as its last settlement is final.' : `${name} is deleted.`,
  }
}

export function refundPlan(id: bigint, deposit: bigint): Plan {
  return {
    title: `Return ${Amount.format(deposit)} to its buyer`,
    description: 'The session has expired, and closes with nothing paid to you.',
    facts: { Session: `${id}` },
    warning: 'If your node still holds its voucher, settle it instead.',
    confirm: 'Refund',
    steps: [sendStep('Send the deposit back', (chain) => Sessions.reclaimCall(chain, id))],
    done: 'The deposit is back with its buyer.',
  }
}

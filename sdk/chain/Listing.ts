import { type Address, type Hex, isAddressEqual, parseEventLogs, zeroHash } from 'viem'
import * as Amount from '../protocol/Amount.ts'
import type { Service } from '../protocol/Service.ts'
import * as Chain from './Chain.ts'
import { abi } from './generated/ServiceRegistry.ts'
import * as Operators from './Operators.ts'
import * as Services from './Services.ts'
import * as Stakes from './Stakes.ts'
import * as Token from './Token.ts'

export interface Options {
  owner: Chain.Wallet
  /** An operator has one hot key for all its services. */
  hotKey: Chain.Signer
  /** Left as it is when absent. */
  profileURI?: string
  category: string
  /** A function when the URL holds the service's id, which isn't known until it is listed. */
  endpoint: string | ((id: bigint) => string)
  pricePerCall: bigint
  descriptorURI?: string
  descriptorHash?: Hex
  acceptedAssets?: readonly Address[]
  /** Which of the owner's services is this one, where its category and endpoint don't tell. */
  isSame?(service: Service): boolean
}

/**
 * Stakes the minimum, registers the operator and lists the service, doing only what is still to do. The owner's
 * service with the same category and endpoint counts as this one, and is brought up to date.
 */
export async function publish(chain: Chain.Chain, options: Options): Promise<Service> {
  const { owner, category, endpoint } = options
  const fields = (id: bigint): Services.Fields => ({
    category,
    endpoint: typeof endpoint === 'string' ? endpoint : endpoint(id),
    descriptorURI: options.descriptorURI ?? '',
    descriptorHash: options.descriptorHash ?? zeroHash,
    pricePerCall: options.pricePerCall,
    acceptedAssets: options.acceptedAssets ?? [chain.deployment.contracts.usdc],
  })
  await enrol(chain, options)

  const listed = await Services.ofOperator(chain, Chain.addressOf(owner))
  const isAlike = (held: Service): boolean =>
    held.category === category && held.endpoint === fields(held.id).endpoint
  const service =
    listed.find(options.isSame ?? isAlike) ??
    (await list(chain, owner, fields((await Services.count(chain)) + 1n)))
  // This also mends an endpoint whose id another seller took first.
  const update = Services.updateCall(chain, service.id, fields(service.id))
  if (update.data !== Services.updateCall(chain, service.id, service).data)
    await Chain.send(chain, owner, update)
  if (!service.active) await Chain.send(chain, owner, Services.setActiveCall(chain, service.id, true))
  return { ...service, ...fields(service.id), active: true }
}

async function enrol(chain: Chain.Chain, { owner, hotKey, profileURI }: Options): Promise<void> {
  const address = Chain.addressOf(owner)
  const [operator, minimum, balance] = await Promise.all([
    Operators.get(chain, address),
    Operators.minimumStake(chain),
    Token.balance(chain, address),
  ])
  // Replacing it here would leave the operator's running node unable to settle.
  if (operator && !isAddressEqual(operator.hotKey, hotKey.address)) {
    throw new Error(
      `${address} already settles with the hot key ${operator.hotKey}. Use that key, or replace it first. Nothing was sent.`,
    )
  }
  const missing = minimum - (operator?.stake ?? 0n)
  if (balance < missing) {
    throw new Error(
      `Selling needs ${Amount.format(missing)} of USDC to stake, and ${address} holds ${Amount.format(balance)}. Nothing was sent.`,
    )
  }
  if (!operator) {
    const consent = await Operators.consent(chain, hotKey, address)
    const identity = { hotKey: hotKey.address, consent, profileURI: profileURI ?? '', stake: minimum }
    await Token.spend(chain, owner, Operators.registerCall(chain, identity), minimum)
    return
  }
  if (missing > 0n) await Stakes.add(chain, owner, address, missing)
  if (profileURI !== undefined && profileURI !== operator.profileURI) {
    await Chain.send(chain, owner, Operators.setProfileCall(chain, profileURI))
  }
}

async function list(chain: Chain.Chain, owner: Chain.Wallet, fields: Services.Fields): Promise<Service> {
  const { logs, transactionHash } = await Chain.send(chain, owner, Services.listCall(chain, fields))
  const [listed] = parseEventLogs({ abi, eventName: 'ServiceListed', logs })
  if (!listed) throw new Error(`The wallet sent ${transactionHash} instead, which listed no service.`)
  return { ...fields, id: listed.args.serviceId, operator: listed.args.operator, active: true }
}

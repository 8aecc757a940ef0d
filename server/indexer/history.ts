import { type Address, type Hex, stringify } from 'viem'
import type { Transaction } from '../database.ts'
import type { Event } from './events.ts'

/** What the events in force say of an operator, a delegator's stake or a service. Amounts are decimal strings. */
export interface State {
  subject: string
  registered?: { hotKey: Address; profileURI: string }
  hotKey?: Address
  profileURI?: string
  stake?: string
  active?: boolean
  listing?: {
    operator: Address
    category: string
    endpoint: string
    descriptorURI: string
    descriptorHash: Hex
    pricePerCall: string
    acceptedAssets: Address[]
  }
  createdAt?: Date
}

type Aspect = Exclude<keyof State, 'subject' | 'createdAt'>

function factOf(event: Event): [subject: string, aspect: Aspect, value: unknown] | undefined {
  switch (event.eventName) {
    case 'OperatorRegistered':
      return [`operator ${event.args.operator}`, 'registered', event.args]
    case 'HotKeySet':
      return [`operator ${event.args.operator}`, 'hotKey', event.args.hotKey]
    case 'ProfileSet':
      return [`operator ${event.args.operator}`, 'profileURI', event.args.profileURI]
    case 'Staked':
    case 'Unbonded': {
      const { operator, staker, total } = event.args
      return [staker === operator ? `operator ${operator}` : `stake ${operator} ${staker}`, 'stake', total]
    }
    case 'ServiceListed':
    case 'ServiceUpdated':
      return [
        `service ${event.args.serviceId}`,
        'listing',
        { ...event.args.listing, operator: event.args.operator },
      ]
    case 'ServiceActiveSet':
      return [`service ${event.args.serviceId}`, 'active', event.args.active]
    default:
      return undefined
  }
}

/** Keeps the events that concern operators, stakes and services, and returns the new state of each. */
export async function extendHistory(db: Transaction, events: Event[]): Promise<State[]> {
  const data = events.flatMap((event) => {
    const [subject, aspect, value] = factOf(event) ?? []
    const { block, logIndex, at } = event
    return subject && aspect ? [{ block, logIndex, at, subject, aspect, value: stringify(value) }] : []
  })
  await db.chainEvent.createMany({ data })
  return statesOf(db, data)
}

/** Forgets the events above a block, and returns the state that each of their subjects goes back to. */
export async function cutHistory(db: Transaction, after: bigint): Promise<State[]> {
  return statesOf(db, await db.$queryRaw`DELETE FROM "ChainEvent" WHERE block > ${after} RETURNING subject`)
}

async function statesOf(db: Transaction, touched: { subject: string }[]): Promise<State[]> {
  const states = new Map<string, State>(touched.map(({ subject }) => [subject, { subject }]))
  const rows = await db.$queryRaw<{ subject: string; aspect: Aspect; value: string; createdAt: Date }[]>`
    SELECT DISTINCT ON (subject, aspect) subject, aspect, value, min(at) OVER (PARTITION BY subject) AS "createdAt"
    FROM "ChainEvent" WHERE subject = ANY(${[...states.keys()]}::text[])
    ORDER BY subject, aspect, block DESC, "logIndex" DESC`
  for (const { subject, aspect, value, createdAt } of rows) {
    Object.assign(states.get(subject) ?? {}, { [aspect]: JSON.parse(value), createdAt })
  }
  return [...states.values()]
}

import { TRPCError } from '@trpc/server'
import type { Address } from 'viem'
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import * as BitcoinKey from '../../sdk/protocol/BitcoinKey.ts'
import { attempt, portable } from '../../sdk/protocol/Crypto.ts'
import * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import { Refusal } from '../../sdk/protocol/Refusal.ts'
import type { Resources } from '../context.ts'
import type { Database } from '../database.ts'
import type { Agent } from '../generated/client.ts'
import { seal } from '../secrets.ts'
import { badRequest } from './bad-request.ts'
import { listModels } from './models.ts'
import { lockRuns } from './runs.ts'
import { longestFile, type Spec, toFile } from './spec.ts'

const mostAgents = 100

export async function ownAgent(db: Database, owner: Address, id: string): Promise<Agent> {
  const agent = await db.agent.findFirst({ where: { id, owner } })
  if (!agent) throw new TRPCError({ code: 'NOT_FOUND', message: 'You have no such agent.' })
  return agent
}

/** The columns that the builder sets. */
export async function built(
  resources: Resources,
  owner: Address,
  spec: Spec,
  modelId: string | undefined,
): Promise<Pick<Agent, 'spec' | 'modelId'>> {
  const text = toFile(spec)
  if (text.length > longestFile)
    throw new TRPCError({
      code: 'PAYLOAD_TOO_LARGE',
      message: `An agent holds at most ${longestFile} characters.`,
    })
  if (spec.planner === 'steps') return { spec: text, modelId: null }
  const model = (await listModels(resources, owner)).find(({ id }) => id === modelId)
  if (!model) throw badRequest('Choose a model, or add one.')
  return { spec: text, modelId: model.id }
}

/** Makes an agent with new keys, which are worth nothing until its owner grants them something. */
export async function createAgent(
  { env, db, chain }: Resources,
  owner: Address,
  columns: Pick<Agent, 'spec' | 'modelId'>,
): Promise<string> {
  if ((await db.agent.count({ where: { owner } })) >= mostAgents)
    throw new TRPCError({
      code: 'FORBIDDEN',
      message: `You can keep ${mostAgents} agents. Delete one first.`,
    })
  const id = crypto.randomUUID()
  const [sessionKey, bitcoinKey] = [generatePrivateKey(), BitcoinKey.generate(portable)]
  await db.agent.create({
    data: {
      ...columns,
      id,
      owner,
      account: await Budgets.accountOf(chain, owner),
      key: privateKeyToAddress(sessionKey),
      bitcoinAddress: BitcoinKey.parse(portable, bitcoinKey).address,
      sessionSecret: seal(env, ['Agent', id, 'sessionSecret'], sessionKey),
      bitcoinSecret: seal(env, ['Agent', id, 'bitcoinSecret'], bitcoinKey),
    },
  })
  return id
}

/** Its keys go with it, so it waits for the runs that need them to settle. */
export function deleteAgent(db: Database, { id, owner }: Agent): Promise<void> {
  return db.$transaction(async (tx) => {
    await lockRuns(tx, owner)
    if (await tx.agentRun.count({ where: { agentId: id, dueAt: { not: null } } })) {
      const message =
        'A run of this agent has not ended, or has a deposit still to come back. Cancel it, or wait.'
      throw new TRPCError({ code: 'CONFLICT', message })
    }
    await tx.agent.delete({ where: { id } })
    await tx.journalEntry.deleteMany({ where: { book: id } })
  })
}

/** Checks a delegation's file for an agent, and gives the JSON to store. */
export async function readDelegation({ chain }: Resources, agent: Agent, text: string): Promise<string> {
  let delegation: DelegationChain.DelegationChain
  try {
    delegation = DelegationChain.verify(
      portable,
      attempt(() => JSON.parse(text.trim())),
    )
    DelegationChain.assertNotEnded(delegation, Date.now())
  } catch (error) {
    throw error instanceof Refusal ? badRequest(error.detail) : error
  }
  if (delegation.leaf.agent !== agent.bitcoinAddress)
    throw badRequest(
      `The delegation is for ${delegation.leaf.agent}, but this agent is ${agent.bitcoinAddress}.`,
    )
  const named = (await Budgets.terms(chain, agent.account as Address, agent.key as Address))?.limits
    .delegationId
  if (named && named.slice(2) !== delegation.root.id)
    throw badRequest(`The agent's budget pays only under delegation ${named.slice(2)}.`)
  return JSON.stringify(DelegationChain.toWire(delegation))
}

import { BaseError, createPublicClient, formatEther, http } from 'viem'
import * as Blueprint from '../../sdk/chain/Blueprint.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Deployer from '../../sdk/chain/Deployer.ts'
import * as Preflight from '../../sdk/chain/Preflight.ts'
import * as Reverts from '../../sdk/chain/Reverts.ts'
import { gist } from '../../sdk/client/plain-text.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import type { Choices } from './choices.ts'
import { assertSame, readEarlier, type Written, write } from './deployment-file.ts'

type Confirm = (question: string) => Promise<boolean>

/** Checks, says what it will do, and does it. It can be stopped at any point and run again. */
export async function deploy(choices: Choices, confirm: Confirm | undefined): Promise<void> {
  try {
    await run(choices, confirm)
  } catch (error) {
    if (!(error instanceof BaseError)) throw error
    // viem's full message holds the RPC's URL.
    const answer = Reverts.rpcSaid(error)
    const said = answer ? ` The RPC said: ${gist(answer)}.` : ''
    throw new Error(
      `${Reverts.explain(error)}${said} Run the same command again: it goes on from where it stopped.`,
    )
  }
}

async function run(choices: Choices, confirm: Confirm | undefined): Promise<void> {
  const { out, terms } = choices
  const blueprint = Blueprint.from(terms)
  const earlier = await readEarlier(out)
  const chain = await reach(choices, blueprint, earlier)
  if (earlier) assertSame(out, earlier, chain.deployment)
  await Preflight.check(chain, terms)
  const due = await Deployer.survey(chain.client, blueprint)
  const deployment = { ...chain.deployment, startBlock: await startBlock(chain, blueprint, earlier) }

  describe(deployment, terms, due)
  if (due.length > 0) await assertAffordable(chain, choices, due)
  if (choices.dryRun) return console.log('Nothing was sent or written.')
  if (due.length > 0 && !choices.yes && !(await confirm?.('Send these transactions?'))) {
    throw new Error(`Nothing was sent.${confirm ? '' : ' Add --yes to go ahead.'}`)
  }
  // A finished deployment's file stays usable while its paymaster is topped up.
  const isNew = !earlier || earlier.unfinished || due.some(({ call }) => !call.value)
  if (isNew) await write(out, { ...deployment, unfinished: true })
  if (isNew || due.length > 0) await carryOut(chain, choices, due)
  // Whatever a reorg has undone is done again.
  while (isNew) {
    const undone = await Deployer.survey(chain.client, blueprint)
    if (undone.length === 0) break
    await carryOut(chain, choices, undone)
  }
  await write(out, deployment)
  console.log(`\nWrote ${out}. The web app, workers and nodes read it through FAREBOX_DEPLOYMENT.`)
  if ((await chain.client.getBalance({ address: terms.sponsor })) === 0n) {
    console.log(`The facilitator, ${terms.sponsor}, has no ETH yet. Send it some, as it pays buyers' gas.`)
  }
  if (deployment.relays.length === 0) {
    console.log('Nodes refuse delegated calls until there are relays to check. Run this again with --relay.')
  }
}

/** The chain that both RPCs serve. */
async function reach(
  { preset, privateRpc, terms, ...flags }: Choices,
  { contracts }: Blueprint.Blueprint,
  earlier: Written | undefined,
): Promise<Chain.Chain> {
  const rpc = flags.rpc ?? earlier?.rpc ?? preset?.rpc
  if (!rpc) throw new Error('Name a chain with --chain, or give its public RPC with --rpc.')
  const allowLoopback = flags.allowLoopback ?? earlier?.allowLoopback
  if (allowLoopback && !Deployment.isLoopback(rpc)) {
    throw new Error('--allow-loopback is for a trial on a chain that runs on this machine.')
  }
  const transport = http(privateRpc ?? rpc)
  const chainId = await Chain.idOf(createPublicClient({ transport }))
  if (preset && chainId !== preset.chainId) {
    throw new Error(`The RPC serves chain ${chainId}, but ${preset.name} is chain ${preset.chainId}.`)
  }
  const publicId = privateRpc ? await Chain.idOf(Chain.createClient({ chainId, rpc })) : chainId
  if (publicId !== chainId)
    throw new Error(`FAREBOX_RPC serves chain ${chainId}, but ${rpc} serves ${publicId}.`)
  const relays = flags.relay ?? earlier?.relays ?? []
  const { version } = Deployment
  const { treasury } = terms
  return Chain.connect(
    { version, chainId, rpc, startBlock: 0, treasury, relays, allowLoopback, contracts },
    transport,
  )
}

/** Without it, every indexer would read the chain from its first block. */
async function startBlock(
  { client }: Chain.Chain,
  blueprint: Blueprint.Blueprint,
  earlier: Written | undefined,
): Promise<number> {
  const blockNumber = await client.getBlockNumber()
  if (!(await client.getCode({ address: blueprint.contracts.staking, blockNumber })))
    return Number(blockNumber)
  if (earlier) return earlier.startBlock
  return Deployer.findStart(client, blueprint).catch((cause: unknown) => {
    throw new Error(
      "These contracts are already on the chain, and the RPC can't tell since when. Name their file with --out, or put an archive node in FAREBOX_RPC.",
      { cause },
    )
  })
}

function describe({ chainId, rpc, contracts }: Written, terms: Blueprint.Terms, due: Deployer.Due[]): void {
  const facts = {
    Chain: `${chainId}, which visitors reach at ${rpc}`,
    USDC: contracts.usdc,
    EntryPoint: contracts.entryPoint,
    Administrator: terms.admin,
    Treasury: terms.treasury,
    Facilitator: terms.sponsor,
    'Minimum stake': Amount.format(terms.minimumStake),
  }
  for (const [name, value] of Object.entries(facts)) console.log(`${name.padEnd(14)} ${value}`)
  console.log(due.length > 0 ? '\nTo do:' : '\nEverything is already on the chain.')
  for (const { step } of due) console.log(`  ${step.title}`)
}

async function assertAffordable(
  { client }: Chain.Chain,
  { deployer }: Choices,
  due: Deployer.Due[],
): Promise<void> {
  const [{ fees, paidIn }, balance] = await Promise.all([
    Deployer.cost(client, due),
    client.getBalance(deployer),
  ])
  console.log(
    `\nAt today's prices, fees are at most ${roughly(fees)}. The paymaster gets ${roughly(paidIn)}. The deployer has ${roughly(balance)}.`,
  )
  const missing = fees + paidIn - balance
  if (missing > 0n)
    throw new Error(`Send ${roughly(missing)} to the deployer, ${deployer.address}. Nothing was sent.`)
}

/** Rounded up to a millionth. */
function roughly(wei: bigint): string {
  const unit = 10n ** 12n
  return `${formatEther(((wei + unit - 1n) / unit) * unit)} ETH`
}

async function carryOut(
  { client }: Chain.Chain,
  { deployer, confirmations }: Choices,
  due: Deployer.Due[],
): Promise<void> {
  let last = await client.getBlockNumber()
  for (const { step } of due) {
    console.log(`${step.title}…`)
    last = await Deployer.take(client, deployer, step)
  }
  if (confirmations > 0n) console.log(`Waiting for block ${last + confirmations}…`)
  await Deployer.awaitBlock(client, last + confirmations)
}

import type { Address, Hex, RpcUserOperation } from 'viem'
import { formatUserOperation, getUserOperationHash } from 'viem/account-abstraction'
import * as Chain from '../sdk/chain/Chain.ts'
import { handleOpsData, type Op } from '../server/facilitator/sponsorship.ts'
import type { TestChain } from './chain.ts'
import { listen } from './loopback.ts'

/** An ERC-4337 bundler on loopback. It sends what it holds when told to, and holds two per account at most. */
export async function startBundler(chain: TestChain) {
  const key = await chain.buyer({ usdc: 0n })
  const { chainId, contracts } = chain.deployment
  const pool = new Map<Hex, Op>()
  const state = { preVerificationGas: 70_000 }
  const methods: Record<string, (...params: never[]) => unknown> = {
    eth_estimateUserOperationGas: () => ({
      preVerificationGas: `0x${state.preVerificationGas.toString(16)}`,
      verificationGasLimit: '0x20000',
      callGasLimit: '0x80000',
    }),
    eth_getUserOperationByHash: (hash: Hex) => (pool.has(hash) ? { entryPoint: contracts.entryPoint } : null),
    eth_sendUserOperation(sent: RpcUserOperation<'0.8'>, entryPointAddress: Address) {
      const userOperation = formatUserOperation(sent) as Op
      if (userOperation.preVerificationGas < state.preVerificationGas)
        throw new Error('preVerificationGas too low')
      const held = [...pool.values()].filter(({ sender }) => sender === userOperation.sender)
      if (held.length >= 2) throw new Error('sender has too many operations in the pool')
      const hash = getUserOperationHash({
        chainId,
        entryPointAddress,
        entryPointVersion: '0.8',
        userOperation,
      })
      pool.set(hash, userOperation)
      return hash
    },
  }
  const server = await listen(async (request) => {
    const { id, method, params } = await request.json()
    try {
      return Response.json({ jsonrpc: '2.0', id, result: methods[method]?.(...(params as never[])) })
    } catch (error) {
      return Response.json({ jsonrpc: '2.0', id, error: { code: -32602, message: (error as Error).message } })
    }
  })
  return {
    ...server,
    pool,
    state,
    async bundle() {
      for (const [hash, op] of [...pool]) {
        await Chain.send(chain, key, { to: contracts.entryPoint, data: handleOpsData(op, key) })
        pool.delete(hash)
      }
    },
  }
}

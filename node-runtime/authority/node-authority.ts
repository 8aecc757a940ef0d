import { type Authority, createAuthority } from '../../sdk/authority/authority.ts'
import * as Action from '../../sdk/protocol/Action.ts'
import * as AuditRecord from '../../sdk/protocol/AuditRecord.ts'
import * as BitcoinAddress from '../../sdk/protocol/BitcoinAddress.ts'
import { attempt, type Crypto } from '../../sdk/protocol/Crypto.ts'
import * as Invocation from '../../sdk/protocol/Invocation.ts'
import { Refusal } from '../../sdk/protocol/Refusal.ts'
import type { Session } from '../../sdk/protocol/Session.ts'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import * as Wire from '../../sdk/protocol/Wire.ts'
import { openWebSocket } from '../../sdk/system/web-socket.ts'
import type { Call } from '../call.ts'
import type { NodeOptions } from '../options.ts'
import type { Settings } from '../settings.ts'
import { type AuditTrail, auditTrails, type Storage } from '../store/storage.ts'
import type { Answer } from '../tools/run.ts'

/** A call that authority has passed. Nothing is used up until `commit`. */
export interface Admission {
  /** Durably uses up the action, before the tool runs. Rejects with a 403 if another call used it first. */
  commit(): Promise<void>
  /** Told how the call ended, once its voucher, if it was charged, is durable. */
  finish(answer: Answer, voucher?: Voucher.Signed, isRevocable?: boolean): void
}

/** Who pays for a call: a session, or the signer of an x402 authorization. */
export interface Payer extends Pick<Session, 'client'>, Partial<Pick<Session, 'signer' | 'delegationId'>> {
  authorization?: AuditRecord.Call['authorization']
}

const resultMember = '"result":'

/** Decides which calls need an action, has the SDK's authority check them, and keeps the audit log. */
export class NodeAuthority {
  readonly delegations: Authority
  readonly #crypto: Crypto
  readonly #logs: Record<keyof typeof auditTrails, AuditTrail>
  readonly #domain: Voucher.Domain | undefined
  /** By service id. */
  readonly #principals = new Map<string, string[]>()

  constructor(
    { chain, services }: NodeOptions,
    { storage, crypto, settings }: { storage: Storage; crypto: Crypto; settings: Settings },
  ) {
    for (const { id, principals } of services) {
      if (principals) this.#principals.set(`${id}`, principals.map(BitcoinAddress.parse))
    }
    const urls = settings.relays ?? chain?.deployment.relays ?? []
    if (urls.length === 0 && this.#principals.size > 0) {
      throw new Error(
        'A service that lists principals needs `relays` to look revocations up on. With "none", the node knows only of those that are posted to it.',
      )
    }
    const timeout = settings.relayTimeoutSeconds * 1000
    this.delegations = createAuthority({
      crypto,
      store: storage.authority,
      relays:
        urls === 'none' ? urls : { urls, connect: openWebSocket, quorum: settings.relayQuorum, timeout },
      mostRevocations: settings.maxRevocations,
      maxSkew: settings.actionSkewSeconds * 1000,
    })
    this.#crypto = crypto
    this.#domain = chain && Voucher.domainOf(chain.deployment)
    const openLog = (name: string, share: number): AuditTrail =>
      storage.auditTrail(name, { maxBytes: settings.auditBytes * share, maxAgeDays: settings.auditDays })
    this.#logs = { vouched: openLog(auditTrails.vouched, 0.9), open: openLog(auditTrails.open, 0.1) }
  }

  /**
   * Rejects with a 403. Gives nothing when the call has no action and needs none. An action that nobody
   * demands is checked all the same, so that a grant's limits and its revocation hold on a free service too.
   */
  check(call: Call, payer: Payer | undefined): Promise<Admission> | undefined {
    const principals = this.#principals.get(call.service.id)
    if (!principals && !payer?.delegationId && call.action === undefined) return undefined
    return this.#admit(call, payer, principals ?? 'anyone')
  }

  async #admit(call: Call, payer: Payer | undefined, principals: string[] | 'anyone'): Promise<Admission> {
    const [server, tool] = [call.service.listing.endpoint, call.tool.name]
    const refuse = (error: unknown): never => {
      if (error instanceof Refusal) this.#recordRefusal(error, call, payer)
      throw error
    }
    const meta = { [Wire.meta.action]: call.action }
    const { action, chain, commit } = await this.delegations
      .check({ server, tool, arguments: call.args, meta, principals, delegationId: payer?.delegationId })
      .catch(refuse)
    return {
      commit: () => commit().catch(refuse),
      finish: ({ member, succeeded }, voucher, isRevocable) => {
        const result = member.startsWith(resultMember) && JSON.parse(member.slice(resultMember.length))
        const signer = isRevocable ? undefined : payer?.signer
        this.#logs[payer || principals !== 'anyone' ? 'vouched' : 'open'].call(chain, {
          v: 1,
          type: 'call',
          at: new Date().toISOString(),
          verdict: succeeded ? 'served' : 'failed',
          server,
          tool,
          // Unsigned fields are a stranger's, and of any size.
          action: Action.from(action, action.id, action.sig.value),
          payer: payer?.client,
          voucher: voucher && this.#domain && AuditRecord.toVoucher({ ...voucher, ...this.#domain, signer }),
          authorization: succeeded ? payer?.authorization : undefined,
          resultHash: result ? AuditRecord.resultHash(this.#crypto, result) : undefined,
        })
      },
    }
  }

  #recordRefusal({ refusal }: Refusal, call: Call, payer: Payer | undefined): void {
    const action = call.action ? attempt(() => Action.parse(call.action)) : undefined
    const invocation = { server: call.service.listing.endpoint, tool: call.tool.name, arguments: call.args }
    this.#logs[payer ? 'vouched' : 'open'].refusal({
      v: 1,
      type: 'refusal',
      at: new Date().toISOString(),
      code: refusal,
      invocationHash: attempt(() => Invocation.content(this.#crypto, invocation).hash),
      actionId: action?.id,
      delegationId: action?.delegation_id,
      payer: payer?.client,
    })
  }

  async *records(): AsyncGenerator<AuditRecord.AuditRecord> {
    for (const trail of Object.values(this.#logs)) yield* trail.records()
  }

  async close(): Promise<void> {
    this.delegations.close()
    for (const { close } of Object.values(this.#logs)) await close()
  }
}

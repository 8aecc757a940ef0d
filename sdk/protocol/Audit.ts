import { LRUCache } from 'lru-cache'
import * as Action from './Action.ts'
import * as Anchor from './Anchor.ts'
import * as AuditRecord from './AuditRecord.ts'
import { AuditTally } from './AuditTally.ts'
import type { Crypto } from './Crypto.ts'
import * as DelegationChain from './DelegationChain.ts'
import * as Envelope from './Envelope.ts'
import * as Invocation from './Invocation.ts'
import * as Json from './Json.ts'
import type * as JsonStream from './JsonStream.ts'
import * as McpScope from './McpScope.ts'
import { type Code, Refusal } from './Refusal.ts'
import * as Revocation from './Revocation.ts'
import type * as Scope from './Scope.ts'
import * as Verification from './Verification.ts'

export interface Options {
  crypto: Crypto
  /** Verified revocations that may concern the chain, and why more might exist, if they might. */
  revocations(
    chain: DelegationChain.DelegationChain,
  ): Promise<{ found: readonly Revocation.Revocation[]; unchecked?: Refusal }>
  headers?: Anchor.Headers
  /** Judges a bare action at the time that it claims, not now. A log's calls are always judged so. */
  asOfSignedAt?: boolean
  /** What a bare action should be about. */
  invocation?: Invocation.Invocation
  mode?: Scope.Mode
  now?: number
}

export interface Report {
  ok: boolean
  /** Of the last action that held, or with none, of the last delegation. */
  id?: string
  asOf?: Verification.AsOf
  delegations: number
  /** Actions that held, and how many of them were checked against their invocation or have a verified anchor. */
  actions: number
  contentChecked: number
  anchored: number
  vouchersChecked: number
  /** Signed through a contract, which only the chain can check. */
  vouchersUnchecked: number
  /** Refusals that the log mentions. They hold nothing to verify. */
  refusals: number
  /** Delegations that name a bond. No bond is verified. */
  bonds: number
  failed: number
  /** The first hundred, with `unchecked` last. */
  failures: { line: number; code: Code; message: string }[]
}

interface Grant {
  chain: DelegationChain.DelegationChain
  revocations: Verification.KnownRevocation[]
  line: number
  used: boolean
}

const mostGrants = 20_000
const mostFailures = 100

/**
 * Verifies a delegation, a `[delegation, action]` pair or a whole log, in bounded memory.
 *
 * @example
 * const report = await Audit.verify(JsonStream.objects([text]), { crypto, revocations })
 */
export async function verify(entries: AsyncIterable<JsonStream.Entry>, options: Options): Promise<Report> {
  const audit = new Audit(options)
  let line = 1
  try {
    for await (const entry of entries) {
      line = entry.line
      await audit.take(entry.value, line).catch((error) => audit.fail(line, error))
    }
  } catch (error) {
    audit.fail(line, error)
  }
  return audit.finish()
}

class Audit {
  readonly #options: Options
  readonly #now: number
  readonly #tally: AuditTally
  readonly #grants = new LRUCache<string, Grant>({ max: mostGrants })
  /** Those that stood in the file itself. */
  readonly #revocations: Verification.KnownRevocation[] = []
  #unchecked: { line: number; refusal: Refusal } | undefined
  #sawAction = false
  readonly #report: Report = {
    ok: false,
    ...{
      delegations: 0,
      actions: 0,
      contentChecked: 0,
      anchored: 0,
      vouchersChecked: 0,
      vouchersUnchecked: 0,
    },
    ...{ refusals: 0, bonds: 0, failed: 0, failures: [] },
  }

  constructor(options: Options) {
    this.#options = options
    this.#now = options.now ?? Date.now()
    this.#tally = new AuditTally(options.crypto)
  }

  async take(value: unknown, line: number): Promise<void> {
    const { crypto, mode } = this.#options
    const { type, kind, ...fields } = Json.isObject(value) ? value : {}
    if (type && !kind) Envelope.assertVersion(value, 'record')
    if (type === 'call') return this.#takeCall(value)
    if (type === 'refusal') return void this.#report.refusals++
    if (kind === 'agent-action') return this.#takeAction(value)
    if (kind === 'agent-subdelegation' && typeof fields.parent_id === 'string') {
      return this.#takeChain(
        DelegationChain.extend(crypto, this.#grant(fields.parent_id).chain, value, mode),
        line,
      )
    }
    if (fields.delegation_id && !fields.content) return this.#takeRevocation(value)
    await this.#takeChain(DelegationChain.verify(crypto, value, mode), line)
    if (fields.delegation && fields.action) await this.#takeAction(fields.action)
  }

  #grant(id: string): Grant {
    const grant = this.#grants.get(id)
    if (grant) return grant
    throw new Refusal(
      'E_DELEGATION_MISMATCH',
      `No valid delegation ${id.slice(0, 64).replace(/\W/g, '')} comes before this.`,
    )
  }

  async #takeChain(chain: DelegationChain.DelegationChain, line: number): Promise<void> {
    if (this.#grants.get(chain.leaf.id)) return
    const { found, unchecked } = await this.#options.revocations(chain)
    if (unchecked) this.#unchecked ??= { line, refusal: unchecked }
    const own = found.filter((revocation) => Revocation.concerns(chain, revocation))
    const revocations = [
      ...this.#revocations,
      ...(await Promise.all(own.map((each) => this.#anchored(each)))),
    ]
    // An agent higher up the chain may act too.
    for (const [index, leaf] of chain.links.entries()) {
      if (this.#grants.has(leaf.id)) continue
      const links = chain.links.slice(0, index + 1)
      this.#grants.set(leaf.id, {
        chain: { ...chain, links, leaf },
        revocations: [...revocations],
        line,
        used: false,
      })
      this.#report.delegations++
      if (leaf.envelope.bond) this.#report.bonds++
    }
    if (!this.#sawAction) this.#report.id = chain.leaf.id
  }

  async #anchored(revocation: Revocation.Revocation): Promise<Verification.KnownRevocation> {
    return { revocation, anchor: await Anchor.check(revocation, this.#options.headers) }
  }

  async #takeRevocation(value: unknown): Promise<void> {
    const known = await this.#anchored(Revocation.verify(this.#options.crypto, value))
    const link = this.#grants.get(known.revocation.delegation_id)?.chain.leaf
    if (link) Revocation.assertMayRevoke(link, known.revocation.signer.address)
    for (const grant of this.#grants.values()) {
      if (grant.used && Revocation.concerns(grant.chain, known.revocation)) {
        throw new Refusal('E_MALFORMED', 'A revocation must come before the actions that it may concern.')
      }
      grant.revocations.push(known)
    }
    this.#revocations.push(known)
  }

  #evidence(action: Action.Action, invocation: Invocation.Invocation | undefined): Verification.Evidence {
    const { crypto, mode } = this.#options
    const { chain, revocations } = Object.assign(this.#grant(action.delegation_id), { used: true })
    return { crypto, mode, chain, revocations, content: invocation && Invocation.content(crypto, invocation) }
  }

  async #takeAction(value: unknown): Promise<void> {
    this.#sawAction = true
    const { invocation, asOfSignedAt, headers } = this.#options
    const action = Action.parse(value)
    const evidence = this.#evidence(action, invocation)
    const { exercised, asOf } = asOfSignedAt
      ? Verification.asOfSignedAt(action, evidence, await Anchor.check(action, headers))
      : { exercised: Verification.live(action, evidence, this.#now), asOf: this.#asOfNow() }
    if (invocation) McpScope.assertNames(exercised, invocation.server, invocation.tool)
    this.#accept(action, evidence, asOf)
  }

  async #takeCall(value: unknown): Promise<void> {
    this.#sawAction = true
    const call = Envelope.parse(AuditRecord.call, value, 'record')
    const action = Action.parse(call.action)
    const evidence = this.#evidence(action, call.arguments === undefined ? undefined : call)
    const anchor = action.ots ? await Anchor.check(action, this.#options.headers) : undefined
    const { exercised, asOf } = Verification.asOfSignedAt(action, evidence, anchor)
    McpScope.assertNames(exercised, call.server, call.tool)
    if (call.voucher?.signer) this.#tally.assertSigned(call.voucher, call.voucher.signer)
    if (call.verdict === 'served') this.#tally.count(call, action, evidence.chain, exercised)
    if (call.voucher) this.#report[call.voucher.signer ? 'vouchersChecked' : 'vouchersUnchecked']++
    this.#accept(action, evidence, asOf)
  }

  #accept({ id }: Action.Action, { content }: Verification.Evidence, asOf: Verification.AsOf): void {
    Object.assign(this.#report, { id, asOf })
    this.#report.actions++
    if (content) this.#report.contentChecked++
    if (asOf.basis === 'signed_at' && asOf.anchored) this.#report.anchored++
  }

  #asOfNow(): Verification.AsOf {
    return { basis: 'now', now: new Date(this.#now).toISOString() }
  }

  fail(line: number, error: unknown): void {
    if (!(error instanceof Refusal)) throw error
    if (this.#report.failed++ < mostFailures) {
      this.#report.failures.push({ line, code: error.refusal, message: error.detail })
    }
  }

  finish(): Report {
    const report = this.#report
    for (const grant of this.#sawAction ? [] : [...this.#grants.values()].reverse()) {
      try {
        Verification.delegation(grant, this.#now)
        report.asOf = this.#asOfNow()
      } catch (error) {
        this.fail(grant.line, error)
      }
    }
    if (this.#unchecked) this.fail(this.#unchecked.line, this.#unchecked.refusal)
    if (report.delegations === 0 && report.failed === 0) {
      this.fail(1, new Refusal('E_MALFORMED', 'There is no delegation to verify.'))
    }
    return { ...report, ok: report.failed === 0 }
  }
}

/** What a report that holds leaves open, in words. */
export function notes(report: Report): string[] {
  const { actions, contentChecked, anchored, vouchersUnchecked, bonds, asOf } = report
  const some = (count: number): string => (actions === 1 ? 'The action' : `${count} of ${actions} actions`)
  return [
    contentChecked < actions &&
      `${some(actions - contentChecked)} had no invocation to check the content against.`,
    asOf?.basis === 'signed_at' &&
      anchored < actions &&
      `${some(actions - anchored)} had no verified anchor, so the time is the agent's claim.`,
    anchored > 0 &&
      "An anchor shows that an action existed by its block's time, not that it was signed when it claims.",
    vouchersUnchecked > 0 &&
      `${vouchersUnchecked} of the vouchers rest on a contract's word and were not checked.`,
    bonds > 0 && 'A bond is named, and is unverified.',
  ].filter((note) => note !== false)
}

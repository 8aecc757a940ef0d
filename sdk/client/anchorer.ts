import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js'
import { LRUCache } from 'lru-cache'
import * as Anchor from '../protocol/Anchor.ts'
import { attempt } from '../protocol/Crypto.ts'
import * as OtsProof from '../protocol/OtsProof.ts'
import { Refusal } from '../protocol/Refusal.ts'

export interface AnchorerOptions {
  fetch: typeof globalThis.fetch
  /** The only calendars that are contacted, whatever a proof names. */
  calendars: readonly string[]
  /** Needed to call an anchor confirmed. */
  headers?: Anchor.Headers
}

/** `in a block`: the calendar says so, but no trusted header has confirmed it. */
export type State = 'submitted' | 'pending' | 'in a block' | 'confirmed' | 'unreadable'

const longestAnswer = 10_000

/** Submits envelopes to OpenTimestamps calendars, and upgrades the proofs that they already have. */
export class Anchorer {
  /** Calendars that proofs wait for but that are not among the options. */
  readonly unlisted = new Set<string>()
  /** Calendars that failed. Each is asked no more. */
  readonly unreachable = new Set<string>()
  readonly #options: AnchorerOptions
  readonly #calendars: string[]
  readonly #upgrades = new LRUCache<string, Promise<OtsProof.Proof | undefined>>({ max: 1000 })

  constructor(options: AnchorerOptions) {
    this.#options = options
    this.#calendars = options.calendars.map(withoutSlash)
  }

  /** Sets each envelope's `ots`. All that have none share one submission, and a calendar learns only a hash. */
  async anchor(envelopes: readonly Anchor.Anchorable[]): Promise<State[]> {
    const fresh = new Set(envelopes.filter(({ ots }) => !ots))
    if (fresh.size > 0) await this.#submit([...fresh])
    const states: State[] = []
    for (const envelope of envelopes)
      states.push(fresh.has(envelope) ? 'submitted' : await this.#upgrade(envelope))
    return states
  }

  async #submit(envelopes: Anchor.Anchorable[]): Promise<void> {
    const leaves = envelopes.map((envelope) => ({ envelope, proof: OtsProof.start(hexToBytes(envelope.id)) }))
    const root = OtsProof.join(leaves.map(({ proof }) => proof))
    const answers = await Promise.all(this.#calendars.map((url) => this.#ask(url, 'digest', root.message)))
    const accepted = this.#calendars.filter((_, index) => answers[index])
    if (accepted.length === 0) {
      throw new Refusal(
        'E_CALENDAR_UNREACHABLE',
        `No calendar took the submission (${this.#calendars.join(', ')}).`,
      )
    }
    for (const answer of answers) if (answer) OtsProof.graft(root, answer)
    for (const { envelope, proof } of leaves) envelope.ots = Anchor.toOts(proof, accepted)
  }

  async #upgrade(envelope: Anchor.Anchorable): Promise<State> {
    const { headers } = this.#options
    const anchor = Anchor.read(envelope)
    if (!anchor) return 'unreadable'
    const { ots, proof } = anchor
    if (ots.status === 'confirmed') {
      return (await Anchor.check(envelope, headers)).status === 'confirmed' ? 'confirmed' : 'in a block'
    }
    for (const { calendar, node } of OtsProof.pending(proof)) {
      if (OtsProof.blocks(node).length > 0) continue
      const answer = await this.#upgradeAt(withoutSlash(calendar), node.message)
      if (answer && OtsProof.blocks(answer).length > 0) OtsProof.graft(node, answer)
    }
    const block = headers && (await Anchor.confirm(proof, headers))
    envelope.ots = { ...ots, ...Anchor.toOts(proof, ots.calendars ?? [], block) }
    return block ? 'confirmed' : OtsProof.blocks(proof).length > 0 ? 'in a block' : 'pending'
  }

  async #upgradeAt(calendar: string, commitment: Uint8Array): Promise<OtsProof.Proof | undefined> {
    if (!this.#calendars.includes(calendar)) return void this.unlisted.add(calendar)
    const path = `timestamp/${bytesToHex(commitment)}`
    const answer = this.#upgrades.get(`${calendar}/${path}`) ?? this.#ask(calendar, path, commitment)
    this.#upgrades.set(`${calendar}/${path}`, answer)
    return answer
  }

  async #ask(calendar: string, path: string, message: Uint8Array): Promise<OtsProof.Proof | undefined> {
    if (this.unreachable.has(calendar)) return undefined
    const { fetch } = this.#options
    const isSubmission = path === 'digest'
    const response = await fetch(`${calendar}/${path}`, {
      headers: { accept: 'application/vnd.opentimestamps.v1' },
      signal: AbortSignal.timeout(20_000),
      ...(isSubmission && { method: 'POST', body: new Uint8Array(message) }),
    }).catch(() => undefined)
    const body = await response?.arrayBuffer().catch(() => undefined)
    // Its block has not been mined yet.
    if (response?.status === 404 && !isSubmission) return undefined
    const fits = response?.ok && body && body.byteLength <= longestAnswer
    const proof = fits ? attempt(() => OtsProof.parse(new Uint8Array(body), message)) : undefined
    if (!proof) this.unreachable.add(calendar)
    return proof
  }
}

function withoutSlash(url: string): string {
  return url.trim().replace(/\/+$/, '')
}

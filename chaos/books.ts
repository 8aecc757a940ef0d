import type { Address } from 'viem'

/** One wallet or budget, and what its user saw. */
export interface Payer {
  name: string
  address: Address
  results: number
  /** The folder that holds its journal, unless that is in the database. */
  home?: string
  /** For each session, the voucher that bought its last result, where the user is shown vouchers. */
  totals?: Map<bigint, bigint>
  /** Calls that nobody came back for, as their caller was killed or had been told that they may have cost. */
  abandoned: string[]
}

/** What the buyers' side has seen, kept apart from everything that the product stores. */
export class Books {
  readonly payers: Payer[] = []
  /** Each result's text, which is the line that its run recorded. */
  readonly results = new Set<string>()
  /** Calls that ended with no result, by the reason that they were given. */
  readonly failures = new Map<string, number>()
  readonly findings: string[] = []
  /** Set when the buyers are to finish their calls and leave. */
  isClosing = false

  open(payer: Omit<Payer, 'results' | 'abandoned'>): Payer {
    const opened = { ...payer, results: 0, abandoned: [] }
    this.payers.push(opened)
    return opened
  }

  receive(payer: Payer, label: string, text: string): void {
    payer.results++
    if (text.split(' ')[1] !== label) this.findings.push(`${label} was answered with "${text}"`)
    this.results.add(text)
  }

  fail(reason: string): void {
    this.failures.set(reason, (this.failures.get(reason) ?? 0) + 1)
  }
}

/** The store may or may not hold a call's payment. Any error would say "free", so the request gets no answer. */
export class UnconfirmedError extends Error {
  override readonly name = 'UnconfirmedError'
}

export function unconfirmed(cause: unknown): never {
  throw new UnconfirmedError(`A payment may not have been stored: ${(cause as Error).message}`, { cause })
}

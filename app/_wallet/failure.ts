/** Something went wrong, in words for the person who must deal with it. */
export class Failure extends Error {
  override readonly name = 'Failure'

  constructor(
    readonly title: string,
    message: string,
    /** After `wait`, trying again could do the same thing twice. */
    readonly remedy: 'retry' | 'funds' | 'wait' = 'retry',
  ) {
    super(message)
  }
}

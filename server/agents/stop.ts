/**
 * Unwinds a planner. `paused` waits for its owner, and `released` hands the run to another worker: both are
 * replayed later. A failure's message is for the run's owner.
 */
export class Stop extends Error {
  override readonly name = 'Stop'

  constructor(
    readonly why: 'failed' | 'cancelled' | 'paused' | 'released',
    message = '',
  ) {
    super(message)
  }
}

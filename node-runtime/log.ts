import { type DestinationStream, type Logger, pino } from 'pino'
import { BaseError } from 'viem'

export type { Logger }

/** Signatures, keys and calldata are long hex; an RPC URL often holds an API key. Hashes are logged as fields. */
function scrub(text: string): string {
  return text
    .replace(/0x[0-9a-f]{64,}/gi, '0x…')
    .replace(/(\b(?:https?|wss?):\/\/)(?:[^\s/@]*@)?([^\s/?#]+)\S*/g, '$1$2')
}

function describe(error: unknown): { type: string; message: string; stack?: string } {
  if (error instanceof BaseError) {
    return { type: error.name, message: scrub(`${error.shortMessage} ${error.details ?? ''}`.trim()) }
  }
  if (!(error instanceof Error)) return { type: typeof error, message: scrub(String(error)) }
  return { type: error.name, message: scrub(error.message), stack: error.stack && scrub(error.stack) }
}

/** On a full disk a line is lost. With pino's own stream, the process would hang for ever, trying to write it. */
function stdout(): DestinationStream {
  return process.stdout.off('error', ignore).on('error', ignore)
}

function ignore(): void {}

/** JSON lines, by default on stdout. Log errors under `err`, beside a message, so that they are scrubbed. */
export function createLogger(level = 'info', destination = stdout()): Logger {
  const options = {
    level,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
    serializers: { err: describe },
  }
  return pino(options, destination)
}

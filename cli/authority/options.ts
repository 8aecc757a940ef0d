import { type Command, InvalidArgumentError } from 'commander'
import { collect } from '../options.ts'

export interface RelayOptions {
  relay?: string[]
  quorum?: number
}

export interface HeaderOptions {
  headers?: string
  esplora?: string
}

export function httpUrl(text: string): string {
  if (/^https?:\/\//i.test(text.trim()) && URL.canParse(text.trim())) return text.trim()
  throw new InvalidArgumentError('Write the whole address, starting with https://.')
}

export function httpUrls(text: string, earlier?: string[]): string[] {
  return collect(httpUrl(text), earlier)
}

export function withRelays(command: Command): Command {
  return command.option(
    '--relay <url>',
    "a Nostr relay; repeatable (default: FAREBOX_RELAYS, or the paired market's)",
    collect,
  )
}

export function withHeaders(command: Command): Command {
  return command
    .option('--headers <file>', 'trusted Bitcoin block headers, as JSON objects {height, header}')
    .option('--esplora <url>', 'a trusted Esplora API to get them from (default: FAREBOX_ESPLORA)', httpUrl)
}

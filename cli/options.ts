import { type Command, InvalidArgumentError, Option } from 'commander'

export const stackOption = new Option('--data <folder>', "the local stack's folder").default('.farebox')

export const configOption = new Option('-c, --config <file>', "the node's config file").default(
  'farebox-node.json',
)

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

/** A parser for whole numbers, which may have their thousands grouped. */
export function wholeNumber(least: number, most?: number): (text: string) => number {
  return (text) => {
    const digits = text.trim().replace(/[,_ ](?=\d{3}(?:\D|$))/g, '')
    const number = /^\d{1,15}$/.test(digits) ? Number(digits) : Number.NaN
    if (number >= least && number <= (most ?? number)) return number
    throw new InvalidArgumentError(`Write a whole number from ${least}${most ? ` to ${most}` : ' up'}.`)
  }
}

/**
 * Refuses what a shell leaves of an unquoted amount: of `$5`, nothing or the next flag, and of `$0.002`, its
 * own name and `.002`. The text is parsed later, because `Amount` is too heavy to load for every command.
 */
export function dollars(text: string): string {
  if (/^$|^--|sh\.\d+$/.test(text)) throw new InvalidArgumentError('It is not an amount.')
  return text
}

/** As `dollars`, for a seller, who loses by a smaller amount. A shell leaves `0` of `$10`, and `.50` of `$1.50`. */
export function price(text: string): string {
  if (/(^|=)(0+(\.0*)?$|\.)/.test(text))
    throw new InvalidArgumentError('Write a digit before the point, or "free" for no charge.')
  return dollars(text).replace(/(^|=)free$/i, (_, tool) => `${tool}0`)
}

export function example(command: Command, ...lines: string[]): Command {
  const heading = lines.length > 1 ? 'Examples' : 'Example'
  return command.addHelpText('after', `\n${heading}:\n${lines.map((line) => `  ${line}`).join('\n')}`)
}

import { formatUnits, maxUint256, parseUnits } from 'viem'

/** Every asset that the registry allows is a dollar token with this many decimals. */
export const decimals = 6

/**
 * Reads dollars as people type them, into the asset's smallest unit.
 *
 * @example
 * Amount.parse('$0.002') // 2000n, as are '0,002', '.002' and ' 0.002 USDC'
 * Amount.parse('1,000') // throws: one dollar or a thousand?
 */
export function parse(text: string): bigint {
  // Normalizing would make 102 of 10².
  if (/\p{No}/u.test(text)) throw new InvalidAmountError(text, 'write plain digits, such as 5 or 0.002')
  const number = text
    .normalize('NFKC')
    .trim()
    .replace(/^(?:usdc?|us\$|\$)\s*/i, '')
    .replace(/\s*(?:usdc?|dollars?|\$)$/i, '')
  if (/^[-−]/.test(number)) throw new InvalidAmountError(text, 'it is negative')
  const [, grouped] = /^([1-9]\d{0,2}),(\d{3})$/.exec(number) ?? []
  if (grouped) {
    const [thousands, fraction] = [number.replace(',', ''), number.replace(',', '.')]
    throw new InvalidAmountError(text, `the comma is ambiguous. Write ${thousands} or ${fraction}`)
  }
  const [, whole = '', fraction = ''] = /^(\d*)(?:[.,](\d*))?$/.exec(ungroup(number)) ?? []
  if (!whole && !fraction) throw new InvalidAmountError(text, 'write dollars, such as 5 or 0.002')
  if (/[1-9]/.test(fraction.slice(decimals))) {
    throw new InvalidAmountError(text, 'it is finer than the smallest unit, $0.000001')
  }
  const units = parseUnits(`${whole || 0}.${fraction || 0}`, decimals)
  if (units > maxUint256) throw new InvalidAmountError(text, 'it is too large')
  return units
}

/** Drops thousands separators, where the number leaves no doubt that they are that. */
function ungroup(number: string): string {
  const [, whole, separator, , mark, fraction = ''] =
    /^([1-9]\d{0,2}([,.' ’])\d{3}(\2\d{3})*)(?:([.,])(\d*))?$/.exec(number) ?? []
  if (!whole || !separator || separator === mark) return number
  const isDecimalPoint = separator === '.' && !mark && whole.split('.').length === 2
  return isDecimalPoint ? number : `${whole.replaceAll(separator, '')}.${fraction}`
}

/** The exact number of dollars with no symbol or grouping, for files and form fields: `0.002`. */
export function toDecimal(units: bigint): string {
  return formatUnits(units, decimals)
}

/** Exact dollars for a person to read: `$1,250.00`, `$0.002`. */
export function format(units: bigint): string {
  const [whole = '0', fraction = ''] = toDecimal(units < 0n ? -units : units).split('.')
  // `toLocaleString` would have each command load its locale data.
  const grouped = whole.replace(/\B(?=(?:\d{3})+$)/g, ',')
  return `${units < 0n ? '-' : ''}$${grouped}.${fraction.padEnd(2, '0')}`
}

export class InvalidAmountError extends Error {
  override readonly name = 'Amount.InvalidAmountError'

  constructor(text: string, cause: string) {
    super(`"${text.slice(0, 40)}" is not an amount: ${cause}.`)
  }
}

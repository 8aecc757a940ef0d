import { formatEther } from 'viem'

const digits = new Intl.NumberFormat('en-US', {
  maximumSignificantDigits: 3,
  roundingPriority: 'morePrecision',
})

/** `0.000142 ETH`. Gas has no price in dollars here, as the marketplace asks no oracle. */
export function ether(wei: bigint): string {
  return `${digits.format(Number(formatEther(wei)))} ETH`
}

/** `12,400`. The locale is fixed, so the server and the browser print the same. */
export function count(value: number | bigint): string {
  return value.toLocaleString('en-US')
}

/** `1 call`, `3 calls`. */
export function plural(value: number | bigint, noun: string): string {
  return `${count(value)} ${noun}${Number(value) === 1 ? '' : 's'}`
}

/** A fraction as a percentage, rounded down so that only a clean record reads 100%. */
export function percent(fraction: number): string {
  return `${Math.floor(fraction * 1000 + 1e-9) / 10}%`
}

export function milliseconds(value: number): string {
  return value < 1000 ? `${Math.max(1, Math.round(value))} ms` : `${(value / 1000).toFixed(1)} s`
}

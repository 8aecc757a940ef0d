import Papa from 'papaparse'
import { max, mean, median, min, sampleStandardDeviation, sum } from 'simple-statistics'

export interface Args {
  csv: string
  delimiter?: string
}

function read({ csv, delimiter }: Args): { names: string[]; rows: Record<string, string | undefined>[] } {
  const { data, errors, meta } = Papa.parse<Record<string, string>>(csv, {
    delimiter,
    header: true,
    skipEmptyLines: 'greedy',
    transformHeader: (name) => name.trim(),
  })
  // A short row has blank cells, and a single column has no delimiter to find; anything else would lose data.
  const fault = errors.find(({ code }) => code !== 'TooFewFields' && code !== 'UndetectableDelimiter')
  if (fault) throw new Error(`${fault.message} (near data row ${(fault.row ?? 0) + 1})`)
  return { names: meta.fields ?? [], rows: data }
}

export function csvToJson(args: Args): string {
  return JSON.stringify(read(args).rows)
}

export function csvSummary(args: Args): string {
  const { names, rows } = read(args)
  const columns = names.map((name) => {
    const cells = rows.map((row) => row[name]?.trim() ?? '').filter(Boolean)
    return { name, blank: rows.length - cells.length, distinct: new Set(cells).size, ...describe(cells) }
  })
  return JSON.stringify({ rows: rows.length, columns }, null, 2)
}

function describe(cells: string[]): object {
  if (cells.length > 0 && cells.every((cell) => /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,2})?$/i.test(cell))) {
    const numbers = cells.map(Number)
    const tidy = (value: number): number => Number(value.toPrecision(15))
    return {
      type: 'number',
      min: min(numbers),
      max: max(numbers),
      sum: tidy(sum(numbers)),
      mean: tidy(mean(numbers)),
      median: tidy(median(numbers)),
      standardDeviation: numbers.length > 1 ? tidy(sampleStandardDeviation(numbers)) : null,
    }
  }
  const counts = new Map<string, number>()
  for (const cell of cells) counts.set(cell, (counts.get(cell) ?? 0) + 1)
  const commonest = [...counts].sort(([, a], [, b]) => b - a).slice(0, 5)
  return { type: 'text', commonest: commonest.map(([value, count]) => ({ value, count })) }
}

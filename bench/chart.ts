import { type Figure, rounded } from './report.ts'

const [labelWidth, barsWidth, rowHeight, top] = [300, 380, 26, 44]
const colours = { ours: '#0f766e', peer: '#94a3b8' }

/** The figures that have a bar, longest first, as an SVG. */
export function chart(title: string, figures: readonly Figure[]): string {
  const bars = figures.filter(({ bar }) => bar).toSorted((a, b) => b.value - a.value)
  const longest = Math.max(...bars.map(({ value }) => value))
  const rows = bars.map(({ name, value, bar = 'ours' }, row) => {
    const [y, width] = [top + row * rowHeight, Math.round((barsWidth * value) / longest)]
    return (
      `<text x="${labelWidth - 10}" y="${y + 13}" text-anchor="end">${name}</text>` +
      `<rect x="${labelWidth}" y="${y}" width="${width}" height="18" rx="2" fill="${colours[bar]}"/>` +
      `<text x="${labelWidth + width + 6}" y="${y + 13}">${rounded(value)}</text>`
    )
  })
  const size = `width="${labelWidth + barsWidth + 70}" height="${top + bars.length * rowHeight + 8}"`
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="system-ui, sans-serif" font-size="13" fill="#0f172a">`,
    `<title>${title}</title>`,
    `<rect ${size} rx="6" fill="#fff"/>`,
    `<text x="${labelWidth}" y="28" font-weight="600">${title}</text>`,
    ...rows,
    '</svg>\n',
  ].join('\n')
}

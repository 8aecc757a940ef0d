/** Aborts on Ctrl-C, SIGTERM or a closed terminal. It keeps listening, as npm and the terminal may each send one. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController()
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stop.abort())
  // Nobody may be reading any more, and that must not cut a shutdown short.
  process.stdout.on('error', () => {})
  if (process.env.npm_lifecycle_event === 'start') {
    // A killed npm passes nothing on.
    const npm = process.ppid
    setInterval(() => process.ppid === npm || stop.abort(), 500).unref()
  }
  return stop.signal
}

const loopback = ['127.0.0.1', 'localhost']

/** Whether a page at `origin` is this marketplace. On loopback, both names of the machine are. */
export function isOwnOrigin(own: string, origin: string): boolean {
  const { protocol, hostname, port } = new URL(own)
  if (!loopback.includes(hostname)) return origin === own
  return loopback.some((name) => origin === new URL(`${protocol}//${name}:${port}`).origin)
}

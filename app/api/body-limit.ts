const largestBody = 2 * 1024 * 1024

/** The refusal for a body that is too large to read into memory, or that doesn't say how large it is. */
export function refuseLargeBody({ method, headers }: Request): Response | undefined {
  if (method !== 'POST' || Number(headers.get('content-length') ?? Infinity) <= largestBody) return undefined
  return new Response('A request must state its Content-Length, of at most 2 MB.', { status: 413 })
}

const megabytes = 1024 * 1024

/** What one operator may use of the host. `docs/hosting.md` says what happens past each. */
export const quotas = {
  services: 5,
  toolsPerService: 100,
  callsAtOnce: 8,
  requestsAtOnce: 64,
  requestsPerMinute: 3000,
  callSeconds: 60,
  bodyBytes: megabytes,
  resultBytes: megabytes,
  /** Of any one answer from an upstream, its OpenAPI document too. */
  upstreamBytes: 2 * megabytes,
  diskBytes: 1024 * megabytes,
}

export type Quotas = typeof quotas

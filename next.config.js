import { PHASE_DEVELOPMENT_SERVER } from 'next/constants.js'

process.env.NEXT_TELEMETRY_DISABLED = '1'

/** @type {(phase: string) => import('next').NextConfig} */
export default (phase) => ({
  distDir: process.env.FAREBOX_WEB_DIST ?? (phase === PHASE_DEVELOPMENT_SERVER ? '.next-dev' : '.next'),
  agentRules: false,
  devIndicators: false,
  poweredByHeader: false,
  allowedDevOrigins: ['127.0.0.1'],
  images: { unoptimized: true },
  turbopack: { root: import.meta.dirname },
  // `tsc` checks the whole project. Next rewrites any tsconfig that doesn't extend another.
  typescript: { ignoreBuildErrors: true, tsconfigPath: 'app/tsconfig.json' },
  experimental: {
    agentUpgrade: false,
    // Next would keep a cache inside the build, and an installed package is never written to.
    isrFlushToDisk: false,
    optimizePackageImports: ['radix-ui'],
    // Nothing reads a build's source maps, and they are four times the size of its code.
    turbopackSourceMaps: phase === PHASE_DEVELOPMENT_SERVER,
  },
  headers: async () => [
    {
      source: '/:path*',
      headers: [
        { key: 'X-Content-Type-Options', value: 'nosniff' },
        { key: 'Referrer-Policy', value: 'same-origin' },
      ],
    },
  ],
})

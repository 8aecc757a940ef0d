// The conformance suite imports fs.globSync, which Node 20 lacks, for a command that these tests don't use.
export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context)
  if (!url.includes('/@modelcontextprotocol/conformance/dist/')) return loaded
  return { ...loaded, source: String(loaded.source).replace(/globSync as \w+,/, '') }
}

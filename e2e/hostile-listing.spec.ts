import type { Page } from '@playwright/test'
import { person } from '../test/chain.ts'
import { listen } from '../test/loopback.ts'
import { signIn } from './actions.ts'
import { awaitTools, expect, test } from './fixtures.ts'
import { expectFitsPhone } from './page-checks.ts'

const markup = `"'></script><img src=x onerror=alert(1)><script>alert(2)</script>`
const script = 'javascript:alert(3)'
const huge = `${markup}${script}\u202e${'W'.repeat(1_000_000)}`

const descriptor = {
  name: huge,
  summary: huge,
  links: { [markup]: script, data: 'data:text/html,<h1>', [script]: `https://example.com/${markup}` },
}
const field = { type: 'string', description: markup + 'W'.repeat(20_000), default: markup }
const tools = [
  {
    name: markup,
    description: huge,
    inputSchema: {
      type: 'object',
      properties: { [markup]: field, elements: field, pick: { enum: [markup, 'W'.repeat(5000)] } },
    },
  },
  { name: 'W'.repeat(128), title: huge, inputSchema: { type: 'object', description: huge } },
  ...Array.from({ length: 900 }, (_, n) => ({
    name: `tool_${n}`,
    description: 'x '.repeat(500),
    inputSchema: { type: 'object' },
  })),
]
const result = {
  content: [
    { type: 'text', text: huge },
    { type: 'image', mimeType: 'image/svg+xml', data: btoa('<svg onload="alert(4)"/>') },
    { type: 'resource_link', uri: script, name: markup },
  ],
}

async function answer(request: Request): Promise<Response> {
  const headers = { 'access-control-allow-origin': '*', 'access-control-allow-headers': '*' }
  if (request.method !== 'POST') return Response.json(descriptor, { headers })
  const { id, method } = await request.json()
  return Response.json(
    { jsonrpc: '2.0', id, result: method === 'tools/list' ? { tools } : result },
    { headers },
  )
}

async function expectHarmless(page: Page) {
  await expect(page.getByRole('main')).toContainText('<img src=x onerror=alert(1)>')
  await expect(page.locator('main img, main script, a[href^="javascript:"], a[href^="data:"]')).toHaveCount(0)
  await expectFitsPhone(page)
}

test('a listing full of markup, script URLs and megabytes of text is shown as bounded text', async ({
  page,
  stack,
}) => {
  const seller = await listen(answer)
  const dialogs: string[] = []
  page.on('dialog', (dialog) => {
    dialogs.push(dialog.message())
    return dialog.dismiss()
  })
  const category = markup.slice(0, 64)
  const [owner, hotKey] = [await stack.buyer(), person()]
  const listing = {
    category,
    endpoint: `${seller.url}/mcp?${markup}`,
    descriptorURI: seller.url,
    profileURI: seller.url,
    pricePerCall: 0n,
  }
  const { id } = await stack.service({ owner, hotKey, ...listing })
  try {
    await awaitTools(stack, id)
    for (const path of [
      `/?${new URLSearchParams({ category })}`,
      `/operators/${owner.address}`,
      `/services/${id}`,
    ]) {
      const response = await page.goto(path)
      expect((await response?.body())?.length, path).toBeLessThan(900_000)
      await expectHarmless(page)
    }
    await signIn(page, 'Demo wallet')
    await page.getByRole('button', { name: 'Call for free' }).click()
    await expect(page.getByRole('region', { name: 'The answer' })).toContainText('The first 200,000 of')
    await expectHarmless(page)

    await page.getByLabel('Search its 902 tools').fill('TOOL_89')
    await page.keyboard.press('Enter')
    await expect(page.getByLabel('Tool', { exact: true }).getByRole('option')).toHaveCount(11)

    await page.goto(`/delegations/new?service=${id}`)
    await page.getByText('Choose none').click()
    await page.getByLabel('Find a tool').fill('tool_899')
    await page.getByText('Choose all').click()
    await expect(page.getByPlaceholder('(1 of 901 chosen')).toBeVisible()
    await expect(page.getByLabel('tool_899')).toBeChecked()
    expect(dialogs).toEqual([])
  } finally {
    await seller.stop()
  }
})

test('the content security policy stops a script that did get into a page', async ({ context }) => {
  // A page of its own, since the fixture's fails on any breach.
  const page = await context.newPage()
  const policies: string[] = []
  await page.route('/connect', async (route) => {
    const response = await route.fetch()
    policies.push(response.headers()['content-security-policy'])
    const injected = '<script>window.ran = true</script><img src=x onerror="window.ran = true">'
    await route.fulfill({ response, body: (await response.text()).replace('<body>', `<body>${injected}`) })
  })
  await page.goto('/connect')
  await page.reload()
  expect(await page.content()).toContain('window.ran')
  expect(await page.evaluate('window.ran')).toBeUndefined()
  expect(policies[0]).not.toBe(policies[1])
})

test('the API refuses a body of more than 2 MB', async ({ request }) => {
  for (const path of ['/api/trpc/wallet.challenge', '/api/auth/callback/ethereum']) {
    expect((await request.post(path, { data: { json: 'x'.repeat(2_100_000) } })).status(), path).toBe(413)
  }
})

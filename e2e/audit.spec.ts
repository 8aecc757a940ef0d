import * as Envelope from '../sdk/protocol/Envelope.ts'
import { grant } from '../test/delegation.ts'
import { alert, field, figure, timeline, upload } from './actions.ts'
import { expect, test } from './fixtures.ts'

const granted = grant()
const record = (text: string) => {
  const invocation = { server: 'https://tools.example/mcp', tool: 'echo', arguments: { text } }
  const [action] = Object.values(granted.stamp(invocation))
  return { v: 1, type: 'call', at: action.signed_at, verdict: 'served', ...invocation, action }
}
const logOf = (calls: object[]) =>
  [{ v: 1, type: 'grant', ...granted.wire }, ...calls].map((each) => JSON.stringify(each)).join('\n')

test('a dropped file is verified in the browser, and a changed record is named', async ({ page }) => {
  const calls = [record('<img src=x onerror=alert(1)>'), record('private words')]
  const log = logOf(calls)
  const sent: string[] = []
  page.on('request', (request) => sent.push(request.url() + request.postData()))
  await page.goto('/audit')
  await expect(page.getByText('You have no delegation here')).toBeVisible()

  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer()
    transfer.items.add(new File([text], 'calls.jsonl'))
    return transfer
  }, log)
  await page.getByText('Drop or choose files').dispatchEvent('drop', { dataTransfer })
  await expect(page.getByText('2 of 2 actions had no verified anchor')).toBeVisible()
  await expect(timeline(page)).toHaveText([/· claimedVerified/, /· claimedVerified/, /^Granted/])
  await timeline(page).nth(1).click()
  await expect(timeline(page).nth(1)).toContainText('<img src=x onerror=alert(1)>')
  expect(sent.join()).not.toMatch(/private|onerror/)

  const input = page.getByLabel('Drop or choose files')
  await input.setInputFiles(upload('edited.jsonl', log.replace('private', 'public')))
  await expect(alert(page)).toContainText('edited.jsonl, line 3: The action was signed for another')
  await expect(timeline(page)).toHaveText([/E_BAD_ACTION_STAMP$/, /Verified/, /^Granted/])

  await page.getByText('Relays and block headers').click()
  await field(page, 'Relays').fill('')
  await input.setInputFiles([
    upload('a.action', Envelope.toFile(calls[0].action)),
    upload('b.delegation', Envelope.toFile(granted.wire.delegation)),
  ])
  await expect(page.getByText('Revocation is unchecked')).toBeVisible()
  await expect(timeline(page)).toHaveText([/claimedUnchecked/, /^Granted/])
})

test('a long log is verified with WebAssembly, and a forged signature at its end is found', async ({
  page,
}) => {
  const calls = Array.from({ length: 800 }, (_, n) => record(`call ${n}`))
  calls[799].action.sig = calls[0].action.sig
  await page.goto('/audit')
  await expect(page.getByText('You have no delegation here')).toBeVisible()
  const loaded = page.waitForResponse(/\.wasm/)
  await page.getByLabel('Drop or choose files').setInputFiles(upload('long.jsonl', logOf(calls)))
  expect((await loaded).ok()).toBe(true)
  await expect(alert(page)).toContainText(/1 record failed.*long\.jsonl, line 801: .* did not sign/)
  await expect(figure(page, 'Actions verified')).toHaveText('799')
  await expect(timeline(page)).toHaveCount(50)
})

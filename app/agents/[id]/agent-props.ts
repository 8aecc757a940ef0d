import type { AgentView } from '../../../server/agents/agent-view.ts'

/** What each card of an agent's page takes. */
export interface AgentProps {
  agent: AgentView
  refresh(): Promise<unknown>
}

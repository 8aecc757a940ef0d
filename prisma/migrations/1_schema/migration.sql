-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateEnum
CREATE TYPE "RunState" AS ENUM ('queued', 'running', 'waiting', 'settling', 'ended');

-- CreateEnum
CREATE TYPE "RunOutcome" AS ENUM ('succeeded', 'failed', 'cancelled');

-- CreateEnum
CREATE TYPE "RunTrigger" AS ENUM ('page', 'schedule', 'http');

-- CreateEnum
CREATE TYPE "StepState" AS ENUM ('asking', 'approved', 'declined', 'running', 'done', 'failed', 'refused');

-- CreateEnum
CREATE TYPE "ChangeKind" AS ENUM ('added', 'removed', 'description', 'schema', 'price', 'endpoint');

-- CreateEnum
CREATE TYPE "SessionStatus" AS ENUM ('open', 'settled', 'reclaimed');

-- CreateEnum
CREATE TYPE "RelayStatus" AS ENUM ('pending', 'confirmed', 'failed');

-- CreateEnum
CREATE TYPE "HostedGoal" AS ENUM ('serving', 'stopped', 'deleted');

-- CreateTable
CREATE TABLE "Agent" (
    "id" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "spec" TEXT NOT NULL,
    "modelId" TEXT,
    "account" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "bitcoinAddress" TEXT NOT NULL,
    "sessionSecret" TEXT NOT NULL,
    "bitcoinSecret" TEXT NOT NULL,
    "delegation" TEXT,
    "tokenHash" TEXT,
    "schedule" TEXT,
    "nextRunAt" TIMESTAMP(3),
    "spent" DECIMAL(78,0) NOT NULL DEFAULT 0,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Agent_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AgentModel" (
    "id" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "provider" TEXT NOT NULL,
    "url" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "apiKey" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "AgentModel_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AgentRun" (
    "id" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "trigger" "RunTrigger" NOT NULL,
    "idempotencyKey" TEXT,
    "spec" TEXT NOT NULL,
    "modelId" TEXT,
    "input" TEXT NOT NULL,
    "state" "RunState" NOT NULL DEFAULT 'queued',
    "cancelled" BOOLEAN NOT NULL DEFAULT false,
    "outcome" "RunOutcome",
    "answer" TEXT,
    "spent" DECIMAL(78,0) NOT NULL DEFAULT 0,
    "bill" TEXT,
    "revision" INTEGER NOT NULL DEFAULT 0,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "endedAt" TIMESTAMP(3),
    "holder" TEXT,
    "dueAt" TIMESTAMP(3),
    "attempts" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "AgentRun_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AgentStep" (
    "runId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "state" "StepState" NOT NULL,
    "detail" TEXT NOT NULL,
    "data" TEXT NOT NULL,
    "cost" DECIMAL(78,0) NOT NULL,
    "revision" INTEGER NOT NULL,

    CONSTRAINT "AgentStep_pkey" PRIMARY KEY ("runId","key")
);

-- CreateTable
CREATE TABLE "JournalEntry" (
    "book" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "version" TEXT NOT NULL,

    CONSTRAINT "JournalEntry_pkey" PRIMARY KEY ("book","key")
);

-- CreateTable
CREATE TABLE "KeyName" (
    "owner" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "name" TEXT NOT NULL,

    CONSTRAINT "KeyName_pkey" PRIMARY KEY ("owner","key")
);

-- CreateTable
CREATE TABLE "Service" (
    "id" BIGINT NOT NULL,
    "rank" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "listed" BOOLEAN NOT NULL DEFAULT false,
    "live" BOOLEAN NOT NULL DEFAULT false,
    "toolCount" INTEGER NOT NULL DEFAULT 0,
    "latencyMs" DOUBLE PRECISION,
    "calls" DECIMAL(78,0) NOT NULL DEFAULT 0,
    "revenue" DECIMAL(78,0) NOT NULL DEFAULT 0,
    "ratingWeight" DECIMAL(78,0) NOT NULL DEFAULT 0,
    "ratingSum" DECIMAL(78,0) NOT NULL DEFAULT 0,
    "ratings" INTEGER NOT NULL DEFAULT 0,
    "payers" INTEGER NOT NULL DEFAULT 0,
    "price" DECIMAL(78,0) NOT NULL,
    "category" TEXT NOT NULL,
    "operatorAddress" TEXT NOT NULL,
    "endpoint" TEXT NOT NULL,
    "descriptorUri" TEXT NOT NULL,
    "descriptorHash" TEXT NOT NULL,
    "assets" TEXT[],
    "active" BOOLEAN NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "name" TEXT,
    "summary" TEXT,
    "links" JSONB NOT NULL DEFAULT '[]',
    "descriptorProblem" TEXT,
    "toolsProblem" TEXT,
    "contentHash" TEXT,
    "nextDescriptorAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "probeProblem" TEXT,
    "probedAt" TIMESTAMP(3),
    "nextProbeAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "failedProbes" INTEGER NOT NULL DEFAULT 0,
    "uptime" DOUBLE PRECISION,
    "reportedCalls" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "reportedFailures" DOUBLE PRECISION NOT NULL DEFAULT 0,

    CONSTRAINT "Service_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ServiceWords" (
    "serviceId" BIGINT NOT NULL,
    "titleWords" tsvector NOT NULL,
    "allWords" tsvector NOT NULL,

    CONSTRAINT "ServiceWords_pkey" PRIMARY KEY ("serviceId")
);

-- CreateTable
CREATE TABLE "Tool" (
    "serviceId" BIGINT NOT NULL,
    "name" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "title" TEXT,
    "description" TEXT NOT NULL,
    "inputSchema" TEXT NOT NULL,
    "outputSchema" TEXT,
    "readOnly" BOOLEAN NOT NULL,
    "idempotent" BOOLEAN NOT NULL,
    "titleWords" tsvector NOT NULL,
    "allWords" tsvector NOT NULL,

    CONSTRAINT "Tool_pkey" PRIMARY KEY ("serviceId","name")
);

-- CreateTable
CREATE TABLE "ToolChange" (
    "id" BIGSERIAL NOT NULL,
    "serviceId" BIGINT NOT NULL,
    "tool" TEXT,
    "kind" "ChangeKind" NOT NULL,
    "before" TEXT,
    "after" TEXT,
    "at" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "ToolChange_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ProbeHour" (
    "serviceId" BIGINT NOT NULL,
    "hour" TIMESTAMP(3) NOT NULL,
    "probes" INTEGER NOT NULL,
    "answered" INTEGER NOT NULL,
    "latencyMs" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "ProbeHour_pkey" PRIMARY KEY ("serviceId","hour")
);

-- CreateTable
CREATE TABLE "SearchWord" (
    "word" TEXT NOT NULL,
    "initial" TEXT NOT NULL,

    CONSTRAINT "SearchWord_pkey" PRIMARY KEY ("word")
);

-- CreateTable
CREATE TABLE "Checkpoint" (
    "number" BIGINT NOT NULL,
    "hash" TEXT NOT NULL,
    "deployment" TEXT NOT NULL,

    CONSTRAINT "Checkpoint_pkey" PRIMARY KEY ("number")
);

-- CreateTable
CREATE TABLE "ChainEvent" (
    "block" BIGINT NOT NULL,
    "logIndex" INTEGER NOT NULL,
    "subject" TEXT NOT NULL,
    "aspect" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "at" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "ChainEvent_pkey" PRIMARY KEY ("block","logIndex")
);

-- CreateTable
CREATE TABLE "Operator" (
    "address" TEXT NOT NULL,
    "hotKey" TEXT NOT NULL,
    "till" TEXT NOT NULL,
    "profileUri" TEXT NOT NULL,
    "stake" DECIMAL(78,0) NOT NULL,
    "delegated" DECIMAL(78,0) NOT NULL,
    "active" BOOLEAN NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "name" TEXT,
    "summary" TEXT,
    "links" JSONB NOT NULL DEFAULT '[]',
    "nextProfileAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Operator_pkey" PRIMARY KEY ("address")
);

-- CreateTable
CREATE TABLE "Stake" (
    "operator" TEXT NOT NULL,
    "delegator" TEXT NOT NULL,
    "amount" DECIMAL(78,0) NOT NULL,

    CONSTRAINT "Stake_pkey" PRIMARY KEY ("operator","delegator")
);

-- CreateTable
CREATE TABLE "Session" (
    "id" BIGINT NOT NULL,
    "status" "SessionStatus" NOT NULL DEFAULT 'open',
    "serviceId" BIGINT NOT NULL,
    "operator" TEXT NOT NULL,
    "client" TEXT NOT NULL,
    "signer" TEXT NOT NULL,
    "asset" TEXT NOT NULL,
    "price" DECIMAL(78,0) NOT NULL,
    "deposit" DECIMAL(78,0) NOT NULL,
    "delegationId" TEXT,
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "openedAt" TIMESTAMP(3) NOT NULL,
    "openedBlock" BIGINT NOT NULL,
    "openedTx" TEXT NOT NULL,
    "spent" DECIMAL(78,0) NOT NULL DEFAULT 0,
    "protocolFee" DECIMAL(78,0) NOT NULL DEFAULT 0,
    "delegatorFee" DECIMAL(78,0) NOT NULL DEFAULT 0,
    "closedAt" TIMESTAMP(3),
    "closedBlock" BIGINT,
    "closedTx" TEXT,
    "score" INTEGER,
    "ratedBlock" BIGINT,

    CONSTRAINT "Session_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "TillPayment" (
    "block" BIGINT NOT NULL,
    "logIndex" INTEGER NOT NULL,
    "operator" TEXT NOT NULL,
    "serviceId" BIGINT,
    "payer" TEXT,
    "asset" TEXT NOT NULL,
    "amount" DECIMAL(78,0) NOT NULL,
    "protocolFee" DECIMAL(78,0) NOT NULL,
    "delegatorFee" DECIMAL(78,0) NOT NULL,
    "at" TIMESTAMP(3) NOT NULL,
    "txHash" TEXT NOT NULL,

    CONSTRAINT "TillPayment_pkey" PRIMARY KEY ("block","logIndex")
);

-- CreateTable
CREATE TABLE "Account" (
    "address" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "createdBlock" BIGINT NOT NULL,

    CONSTRAINT "Account_pkey" PRIMARY KEY ("address")
);

-- CreateTable
CREATE TABLE "SessionKey" (
    "account" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "grantedAt" TIMESTAMP(3) NOT NULL,
    "grantedBlock" BIGINT NOT NULL,

    CONSTRAINT "SessionKey_pkey" PRIMARY KEY ("account","key")
);

-- CreateTable
CREATE TABLE "Grant" (
    "owner" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "links" TEXT[],
    "agent" TEXT NOT NULL,
    "key" TEXT,
    "record" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Grant_pkey" PRIMARY KEY ("owner","id")
);

-- CreateTable
CREATE TABLE "RelayJob" (
    "id" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "plan" JSONB NOT NULL,
    "status" "RelayStatus" NOT NULL DEFAULT 'pending',
    "txHash" TEXT,
    "reason" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "RelayJob_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "RelayGas" (
    "day" INTEGER NOT NULL,
    "payer" TEXT NOT NULL,
    "gas" BIGINT NOT NULL,

    CONSTRAINT "RelayGas_pkey" PRIMARY KEY ("day","payer")
);

-- CreateTable
CREATE TABLE "RelayTransaction" (
    "sender" TEXT NOT NULL,
    "nonce" INTEGER NOT NULL,
    "entry" JSONB NOT NULL,

    CONSTRAINT "RelayTransaction_pkey" PRIMARY KEY ("sender","nonce")
);

-- CreateTable
CREATE TABLE "HostedNode" (
    "operator" TEXT NOT NULL,
    "hotKey" TEXT NOT NULL,
    "hotKeySecret" TEXT NOT NULL,
    "tokenSecret" TEXT NOT NULL,
    "goal" "HostedGoal" NOT NULL DEFAULT 'serving',
    "settled" BOOLEAN NOT NULL DEFAULT false,
    "problem" TEXT,
    "folder" TEXT,

    CONSTRAINT "HostedNode_pkey" PRIMARY KEY ("operator")
);

-- CreateTable
CREATE TABLE "HostedService" (
    "id" TEXT NOT NULL,
    "operator" TEXT NOT NULL,
    "serviceId" BIGINT,
    "source" TEXT NOT NULL,
    "label" TEXT NOT NULL,
    "tools" TEXT[],
    "problem" TEXT,
    "name" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "category" TEXT NOT NULL,
    "price" DECIMAL(78,0) NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "HostedService_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ConnectedNode" (
    "operator" TEXT NOT NULL,
    "url" TEXT NOT NULL,
    "tokenSecret" TEXT NOT NULL,

    CONSTRAINT "ConnectedNode_pkey" PRIMARY KEY ("operator","url")
);

-- CreateTable
CREATE TABLE "SpentNonce" (
    "nonce" TEXT NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "SpentNonce_pkey" PRIMARY KEY ("nonce")
);

-- CreateTable
CREATE TABLE "ServiceDay" (
    "serviceId" BIGINT NOT NULL,
    "day" DATE NOT NULL,
    "calls" DECIMAL(78,0) NOT NULL,
    "revenue" DECIMAL(78,0) NOT NULL,

    CONSTRAINT "ServiceDay_pkey" PRIMARY KEY ("serviceId","day")
);

-- CreateTable
CREATE TABLE "OperatorDay" (
    "operator" TEXT NOT NULL,
    "day" DATE NOT NULL,
    "calls" DECIMAL(78,0) NOT NULL,
    "revenue" DECIMAL(78,0) NOT NULL,
    "gross" DECIMAL(78,0) NOT NULL,
    "protocolFees" DECIMAL(78,0) NOT NULL,
    "delegatorFees" DECIMAL(78,0) NOT NULL,

    CONSTRAINT "OperatorDay_pkey" PRIMARY KEY ("operator","day")
);

-- CreateTable
CREATE TABLE "ClientDay" (
    "client" TEXT NOT NULL,
    "day" DATE NOT NULL,
    "serviceId" BIGINT NOT NULL,
    "calls" DECIMAL(78,0) NOT NULL,
    "spent" DECIMAL(78,0) NOT NULL,

    CONSTRAINT "ClientDay_pkey" PRIMARY KEY ("client","day","serviceId")
);

-- CreateTable
CREATE TABLE "ServicePayer" (
    "serviceId" BIGINT NOT NULL,
    "client" TEXT NOT NULL,
    "sessions" INTEGER NOT NULL,

    CONSTRAINT "ServicePayer_pkey" PRIMARY KEY ("serviceId","client")
);

-- CreateTable
CREATE TABLE "DelegationUse" (
    "delegationId" TEXT NOT NULL,
    "client" TEXT NOT NULL,
    "signer" TEXT NOT NULL,
    "serviceId" BIGINT NOT NULL,
    "firstBlock" BIGINT NOT NULL,

    CONSTRAINT "DelegationUse_pkey" PRIMARY KEY ("delegationId","client","signer","serviceId")
);

-- CreateTable
CREATE TABLE "GasTotal" (
    "operator" TEXT NOT NULL,
    "block" BIGINT NOT NULL,
    "wei" DECIMAL(78,0) NOT NULL,

    CONSTRAINT "GasTotal_pkey" PRIMARY KEY ("operator","block")
);

-- CreateIndex
CREATE INDEX "Agent_owner_createdAt_idx" ON "Agent"("owner", "createdAt");

-- CreateIndex
CREATE INDEX "Agent_nextRunAt_idx" ON "Agent"("nextRunAt");

-- CreateIndex
CREATE INDEX "AgentModel_owner_idx" ON "AgentModel"("owner");

-- CreateIndex
CREATE INDEX "AgentRun_agentId_createdAt_idx" ON "AgentRun"("agentId", "createdAt");

-- CreateIndex
CREATE INDEX "AgentRun_dueAt_idx" ON "AgentRun"("dueAt");

-- CreateIndex
CREATE UNIQUE INDEX "AgentRun_agentId_idempotencyKey_key" ON "AgentRun"("agentId", "idempotencyKey");

-- CreateIndex
CREATE INDEX "Service_operatorAddress_idx" ON "Service"("operatorAddress");

-- CreateIndex
CREATE INDEX "Service_nextProbeAt_idx" ON "Service"("nextProbeAt");

-- CreateIndex
CREATE INDEX "Service_rank_id_idx" ON "Service"("rank" DESC, "id");

-- CreateIndex
CREATE INDEX "ServiceWords_titleWords_idx" ON "ServiceWords" USING GIN ("titleWords");

-- CreateIndex
CREATE INDEX "ServiceWords_allWords_idx" ON "ServiceWords" USING GIN ("allWords");

-- CreateIndex
CREATE INDEX "Tool_name_idx" ON "Tool"("name");

-- CreateIndex
CREATE INDEX "Tool_titleWords_idx" ON "Tool" USING GIN ("titleWords");

-- CreateIndex
CREATE INDEX "Tool_allWords_idx" ON "Tool" USING GIN ("allWords");

-- CreateIndex
CREATE INDEX "ToolChange_serviceId_id_idx" ON "ToolChange"("serviceId", "id");

-- CreateIndex
CREATE INDEX "SearchWord_initial_idx" ON "SearchWord"("initial");

-- CreateIndex
CREATE INDEX "SearchWord_word_idx" ON "SearchWord" USING GIN ("word" gin_trgm_ops);

-- CreateIndex
CREATE INDEX "ChainEvent_subject_idx" ON "ChainEvent"("subject");

-- CreateIndex
CREATE INDEX "Operator_till_idx" ON "Operator"("till");

-- CreateIndex
CREATE INDEX "Operator_nextProfileAt_idx" ON "Operator"("nextProfileAt");

-- CreateIndex
CREATE INDEX "Stake_delegator_idx" ON "Stake"("delegator");

-- CreateIndex
CREATE INDEX "Session_serviceId_closedBlock_id_idx" ON "Session"("serviceId", "closedBlock", "id");

-- CreateIndex
CREATE INDEX "Session_operator_closedBlock_id_idx" ON "Session"("operator", "closedBlock", "id");

-- CreateIndex
CREATE INDEX "Session_client_status_id_idx" ON "Session"("client", "status", "id");

-- CreateIndex
CREATE INDEX "Session_openedBlock_idx" ON "Session"("openedBlock");

-- CreateIndex
CREATE INDEX "Session_closedBlock_idx" ON "Session"("closedBlock");

-- CreateIndex
CREATE INDEX "Session_ratedBlock_idx" ON "Session"("ratedBlock");

-- CreateIndex
CREATE INDEX "TillPayment_operator_block_idx" ON "TillPayment"("operator", "block");

-- CreateIndex
CREATE INDEX "Account_owner_idx" ON "Account"("owner");

-- CreateIndex
CREATE INDEX "Account_createdBlock_idx" ON "Account"("createdBlock");

-- CreateIndex
CREATE INDEX "SessionKey_key_idx" ON "SessionKey"("key");

-- CreateIndex
CREATE INDEX "SessionKey_grantedBlock_idx" ON "SessionKey"("grantedBlock");

-- CreateIndex
CREATE INDEX "Grant_owner_createdAt_idx" ON "Grant"("owner", "createdAt");

-- CreateIndex
CREATE INDEX "Grant_agent_idx" ON "Grant"("agent");

-- CreateIndex
CREATE INDEX "RelayJob_subject_idx" ON "RelayJob"("subject");

-- CreateIndex
CREATE INDEX "RelayJob_status_createdAt_idx" ON "RelayJob"("status", "createdAt");

-- CreateIndex
CREATE INDEX "HostedService_operator_idx" ON "HostedService"("operator");

-- CreateIndex
CREATE INDEX "SpentNonce_expiresAt_idx" ON "SpentNonce"("expiresAt");

-- CreateIndex
CREATE INDEX "DelegationUse_firstBlock_idx" ON "DelegationUse"("firstBlock");

-- CreateIndex
CREATE INDEX "GasTotal_block_idx" ON "GasTotal"("block");

-- AddForeignKey
ALTER TABLE "AgentRun" ADD CONSTRAINT "AgentRun_agentId_fkey" FOREIGN KEY ("agentId") REFERENCES "Agent"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AgentStep" ADD CONSTRAINT "AgentStep_runId_fkey" FOREIGN KEY ("runId") REFERENCES "AgentRun"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Service" ADD CONSTRAINT "Service_operatorAddress_fkey" FOREIGN KEY ("operatorAddress") REFERENCES "Operator"("address") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ServiceWords" ADD CONSTRAINT "ServiceWords_serviceId_fkey" FOREIGN KEY ("serviceId") REFERENCES "Service"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Tool" ADD CONSTRAINT "Tool_serviceId_fkey" FOREIGN KEY ("serviceId") REFERENCES "Service"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ToolChange" ADD CONSTRAINT "ToolChange_serviceId_fkey" FOREIGN KEY ("serviceId") REFERENCES "Service"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ProbeHour" ADD CONSTRAINT "ProbeHour_serviceId_fkey" FOREIGN KEY ("serviceId") REFERENCES "Service"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "HostedService" ADD CONSTRAINT "HostedService_operator_fkey" FOREIGN KEY ("operator") REFERENCES "HostedNode"("operator") ON DELETE CASCADE ON UPDATE CASCADE;

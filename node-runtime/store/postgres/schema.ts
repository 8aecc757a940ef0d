export const format = 1

/** Apart from the marketplace's tables, so that both can be in one database. */
export const schemaName = 'farebox_node'

/**
 * Both procedures commit before they answer, so a replica that stops in the middle of a statement holds no lock.
 * A JSON text has no raw line break, so they answer with a line for each step.
 */
export const definition = `
CREATE SCHEMA IF NOT EXISTS ${schemaName};

CREATE TABLE facts (name text PRIMARY KEY, value text NOT NULL);
INSERT INTO facts VALUES ('format', '${format}'), ('id', gen_random_uuid());

-- Sessions, x402 reservations and the nonce queue. Half-empty pages let a call's write leave the indexes alone.
CREATE TABLE records (
  key text COLLATE "C" PRIMARY KEY,
  record text NOT NULL,
  response text,
  payer text,
  loan numeric,
  due_at bigint,
  owed numeric
) WITH (fillfactor = 50);
CREATE INDEX ON records (payer) WHERE payer IS NOT NULL;
CREATE INDEX ON records (due_at) WHERE due_at IS NOT NULL;

-- Sessions that the settler has yet to hear of.
CREATE TABLE news (key text NOT NULL);

-- A crash of the server empties this, which ends every turn and refuses every write that was to come of one.
CREATE UNLOGGED TABLE turns (
  name text COLLATE "C" PRIMARY KEY,
  token text NOT NULL,
  until timestamptz NOT NULL,
  next_token text,
  payer text,
  loan numeric
);

CREATE PROCEDURE exchange(names text[], steps json, lease interval, INOUT answers text) LANGUAGE plpgsql AS $$
DECLARE
  step record;
  held turns;
  answer text;
  lines text[] := '{}';
BEGIN
  -- In one order, so that two replicas' batches never deadlock.
  PERFORM pg_advisory_xact_lock(hashtext('${schemaName} turn'), hash)
  FROM (SELECT DISTINCT hashtext(name) AS hash FROM unnest(names) AS name ORDER BY 1) AS hashes;

  FOR step IN SELECT * FROM json_to_recordset(steps) AS (
    verb text, name text, token text, waits boolean, key text, record text, response text,
    "keepsResponse" boolean, payer text, loan numeric, "dueAt" bigint, owed numeric, "isNews" boolean
  ) LOOP
    answer := NULL;
    CASE step.verb
    WHEN 'read' THEN
      SELECT record INTO answer FROM records WHERE key = step.key;
    WHEN 'take' THEN
      SELECT * INTO held FROM turns WHERE name = step.name;
      IF NOT FOUND THEN
        INSERT INTO turns VALUES (step.name, step.token, clock_timestamp() + lease);
      ELSIF held.token = step.token OR held.until < clock_timestamp() THEN
        UPDATE turns SET token = step.token, until = clock_timestamp() + lease, payer = NULL, loan = NULL,
          next_token = nullif(next_token, step.token) WHERE name = step.name;
      ELSE
        answer := 'busy';
        IF step.waits AND held.next_token IS NULL THEN
          UPDATE turns SET next_token = step.token WHERE name = step.name;
        END IF;
      END IF;
      IF step.key IS NULL THEN
        answer := coalesce(answer, CASE WHEN held.token = step.token THEN 'kept' END);
      ELSIF answer IS NULL THEN
        SELECT record INTO answer FROM records WHERE key = step.key;
      END IF;
    WHEN 'keep' THEN
      UPDATE turns SET until = clock_timestamp() + lease WHERE name = step.name AND token = step.token;
    WHEN 'release' THEN
      DELETE FROM turns WHERE name = step.name AND token = step.token AND next_token IS NULL;
      -- Another replica waits. Without this, a busy one would take the turn back every time.
      IF NOT FOUND THEN
        UPDATE turns SET token = next_token, next_token = NULL, payer = NULL, loan = NULL,
          until = clock_timestamp() + lease / 10 WHERE name = step.name AND token = step.token;
      END IF;
    WHEN 'write' THEN
      PERFORM FROM turns WHERE name = step.name AND token = step.token;
      IF NOT FOUND THEN
        answer := 'lost';
      ELSIF step.record IS NULL THEN
        DELETE FROM records WHERE key = step.key;
      ELSE
        UPDATE records SET record = step.record, payer = step.payer, loan = step.loan, due_at = step."dueAt",
          owed = step.owed,
          response = CASE WHEN step."keepsResponse" THEN response ELSE step.response END WHERE key = step.key;
        IF NOT FOUND THEN
          INSERT INTO records VALUES (step.key, step.record, step.response, step.payer, step.loan, step."dueAt", step.owed);
        END IF;
        IF step."isNews" THEN INSERT INTO news VALUES (step.key); END IF;
      END IF;
    END CASE;
    lines := array_append(lines, coalesce(answer, ''));
  END LOOP;
  COMMIT;
  answers := array_to_string(lines, E'\\n');
END $$;

-- A call's loan is on its turn while it runs, and on its record afterwards.
CREATE PROCEDURE lend(
  turn text, borrower text, amount numeric, per_payer numeric, per_node numeric, INOUT lent boolean
) LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('${schemaName} credit'));
  SELECT coalesce(sum(loan) FILTER (WHERE payer = borrower), 0) + amount <= per_payer
    AND coalesce(sum(loan), 0) + amount <= per_node INTO lent
  FROM (
    SELECT payer, max(loan) AS loan FROM (
      SELECT key, payer, loan FROM records WHERE payer IS NOT NULL
      UNION ALL SELECT name, payer, loan FROM turns WHERE payer IS NOT NULL AND until > clock_timestamp()
    ) AS loans WHERE key <> turn GROUP BY key, payer
  ) AS others;
  IF lent THEN UPDATE turns SET payer = borrower, loan = amount WHERE name = turn; END IF;
  COMMIT;
END $$;

CREATE TABLE links (id text PRIMARY KEY, arrival bigint GENERATED ALWAYS AS IDENTITY, bytes int, envelope text);
CREATE INDEX ON links (arrival);
CREATE TABLE revocations (link text, address text, signed_at text NOT NULL, PRIMARY KEY (link, address));
CREATE TABLE actions (signed_at bigint, id text COLLATE "C", PRIMARY KEY (signed_at, id));
CREATE TABLE counts (expires_at bigint, key text, used bigint NOT NULL, PRIMARY KEY (expires_at, key));
CREATE TABLE authority (pruned_through bigint, link_bytes bigint NOT NULL);
INSERT INTO authority VALUES (NULL, 0);

-- A step with no action only asks about revocations.
CREATE PROCEDURE consume(uses jsonb, INOUT answers text) LANGUAGE plpgsql AS $$
DECLARE
  use record;
  choices jsonb;
  choice jsonb;
  charged jsonb[];
  pruned bigint;
  answer text;
  lines text[] := '{}';
BEGIN
  IF uses @? '$[*].actionId' THEN PERFORM pg_advisory_xact_lock(hashtext('${schemaName} actions')); END IF;
  SELECT pruned_through INTO pruned FROM authority;
  FOR use IN SELECT * FROM jsonb_to_recordset(uses) AS (
    "actionId" text, "signedAt" bigint, revokers jsonb, allowances jsonb
  ) LOOP
    SELECT (revoker || jsonb_build_object('signedAt', signed_at))::text INTO answer
    FROM jsonb_array_elements(use.revokers) AS revoker, LATERAL (
      SELECT signed_at FROM revocations
      WHERE link = revoker->>'delegationId' AND address = revoker->>'address' LIMIT 1
    ) AS found LIMIT 1;

    IF answer IS NULL AND use."actionId" IS NOT NULL THEN
      charged := '{}';
      FOR place IN 0 .. jsonb_array_length(use.allowances) - 1 LOOP
        choices := use.allowances->place;
        SELECT each INTO choice FROM jsonb_array_elements(choices) AS each
        WHERE (each->>'limit')::numeric > coalesce((
          SELECT used FROM counts WHERE expires_at = (each->>'expiresAt')::bigint AND key = each->>'key'
        ), 0) LIMIT 1;
        IF NOT FOUND THEN answer := '"exhausted"'; END IF;
        charged := array_append(charged, choice);
      END LOOP;
      IF use."signedAt" <= pruned
        OR EXISTS (SELECT FROM actions WHERE signed_at = use."signedAt" AND id = use."actionId") THEN
        answer := '"already used"';
      ELSIF answer IS NULL THEN
        INSERT INTO actions VALUES (use."signedAt", use."actionId");
        FOREACH choice IN ARRAY charged LOOP
          INSERT INTO counts VALUES ((choice->>'expiresAt')::bigint, choice->>'key', 1)
          ON CONFLICT (expires_at, key) DO UPDATE SET used = counts.used + 1;
        END LOOP;
        answer := '"consumed"';
      END IF;
    END IF;
    lines := array_append(lines, coalesce(answer, ''));
  END LOOP;
  COMMIT;
  answers := array_to_string(lines, E'\\n');
END $$;

CREATE PROCEDURE prune(before bigint) LANGUAGE plpgsql AS $$
DECLARE
  newest bigint;
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('${schemaName} actions'));
  WITH dropped AS (DELETE FROM actions WHERE signed_at < before RETURNING signed_at)
  SELECT max(signed_at) INTO newest FROM dropped;
  IF newest IS NOT NULL THEN
    UPDATE authority SET pruned_through = greatest(pruned_through, newest);
    DELETE FROM counts WHERE expires_at < newest;
  END IF;
  COMMIT;
END $$;

CREATE TABLE hours (
  at float8 PRIMARY KEY, served float8, failed float8, refused float8, timed float8, seconds float8
);

-- Each row is JSON Lines: some records, after the grants that they are under.
CREATE TABLE audit (
  id bigint GENERATED ALWAYS AS IDENTITY,
  series text,
  at timestamptz NOT NULL,
  lines text NOT NULL,
  -- A write whose answer was lost is made again.
  token uuid UNIQUE,
  PRIMARY KEY (series, id)
);
`

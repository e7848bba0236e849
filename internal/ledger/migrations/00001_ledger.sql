-- +goose Up
CREATE SCHEMA IF NOT EXISTS lodge;

-- One institution's dealings with one register.
CREATE TABLE lodge.scopes (
    id          integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    institution text NOT NULL,
    return_type text NOT NULL,
    -- The register that the submitted data was sent to.
    host        text NOT NULL,
    has_created boolean NOT NULL DEFAULT false,
    -- The one run that may send, until its lease ends or it stops running.
    turn_run    text,
    turn_until  timestamptz,
    -- The register's code lists as last read, for planning offline.
    reference   bytea,
    -- When the register is next asked for the facts that it owes, by whichever worker gets there first.
    collect_at  timestamptz NOT NULL DEFAULT '-infinity',
    -- Set while the last attempt to copy facts to the user's own database has failed.
    write_back_failing boolean NOT NULL DEFAULT false,
    UNIQUE (institution, return_type)
);

CREATE TABLE lodge.runs (
    id                text PRIMARY KEY,
    scope_id          integer NOT NULL REFERENCES lodge.scopes,
    period            integer NOT NULL,
    sids              text[],
    no_compare        boolean NOT NULL,
    -- A digest of the settings that it must be planned by, and how often a worker has had others.
    settings          text NOT NULL DEFAULT '',
    passed_over       integer NOT NULL DEFAULT 0,
    -- Its writes that have come to nothing since this many of its changes had an answer.
    misses            integer NOT NULL DEFAULT 0,
    answered          integer NOT NULL DEFAULT 0,
    state             text NOT NULL,
    stage             text NOT NULL DEFAULT '',
    -- Why it paused or failed. This text may name people, so it stays out of Temporal.
    code              text NOT NULL DEFAULT '',
    message           text NOT NULL DEFAULT '',
    -- The next whole run of its period. A run that has one never sends again.
    successor         text,
    started_by        text NOT NULL,
    started_at        timestamptz NOT NULL DEFAULT clock_timestamp(),
    finished_at       timestamptz,
    -- When it first had nothing left to send but proposals.
    succeeded_at      timestamptz,
    -- When it last looked in the register for the roots that it means to create.
    observed_at       timestamptz,
    -- Null until the plan is stored: the last submitted version that the plan saw.
    submitted_through bigint,
    counts            json,
    notices           json,
    -- The submitted versions of subjects that had nothing to report, in place of a copy: spans of IDs.
    unchanged         bigint[][],
    reads             integer NOT NULL DEFAULT 0,
    writes            integer NOT NULL DEFAULT 0,
    -- The subjects that had a change not yet confirmed when the run last came to rest, if they were few.
    -- No other can come to have one, so pages need not read the rest of a large run's changes.
    unconfirmed       bigint[],
    -- How often it has stopped running, and how many of those stops have been followed up.
    rests             integer NOT NULL DEFAULT 0,
    followed_up       integer NOT NULL DEFAULT 0,
    -- Set once its extract has been removed.
    pruned            boolean NOT NULL DEFAULT false
);
CREATE INDEX ON lodge.runs (scope_id) WHERE followed_up < rests;
CREATE INDEX ON lodge.runs (scope_id, started_at);

-- A root record with its children.
CREATE TABLE lodge.subjects (
    id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    scope_id         integer NOT NULL,
    sid              text COLLATE "C" NOT NULL,
    -- Every claim and outcome raises it, and succeeds only if it is unchanged since the subject was read.
    revision         bigint NOT NULL DEFAULT 0,
    remote_id        text,
    -- What the register last said of the root, such as its state.
    facts            jsonb,
    -- A digest of what was last copied to the user's own database.
    written_back     text,
    -- The rest is for a register that cannot be read, but takes the same write twice without harm.
    -- Why it may not hold what was submitted. Null if it does.
    doubt            text,
    -- Digests of the writes that had no answer, and the time until which one may still land.
    unanswered       text[],
    unanswered_until timestamptz,
    UNIQUE (scope_id, sid),
    UNIQUE (scope_id, remote_id)
) WITH (fillfactor = 80);
CREATE INDEX ON lodge.subjects (scope_id) WHERE doubt IS NOT NULL;

-- Append-only. A record's current version is the one with the latest date and sequence.
CREATE TABLE lodge.submitted (
    id             bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    scope_id       integer NOT NULL,
    sid            text COLLATE "C" NOT NULL,
    entity         text COLLATE "C" NOT NULL,
    key            text COLLATE "C" NOT NULL,
    effective_date date NOT NULL,
    effective_seq  integer NOT NULL,
    deleted        boolean NOT NULL,
    -- Of its key and reported values. Null if it has a difference that is undecided or accepted.
    digest         bigint,
    remote_id      text NOT NULL,
    reported       json,
    echo           json,
    undecided      text[],
    accepted       json,
    run_id         text,
    -- The change that it came of, for the audit trail. Null for a version that a decision wrote.
    change_id      text,
    recorded_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (scope_id, sid, entity, key, effective_date, effective_seq) INCLUDE (id, deleted, digest)
);

-- A run's extract, for each subject that has something to do or to report.
CREATE TABLE lodge.extracted (
    run_id     text NOT NULL,
    subject_id bigint NOT NULL,
    records    json NOT NULL,
    PRIMARY KEY (run_id, subject_id)
);

-- How far a run has got with each subject that has changes.
CREATE TABLE lodge.tasks (
    run_id        text NOT NULL,
    subject_id    bigint NOT NULL,
    pending       boolean NOT NULL,
    terms         json NOT NULL,
    -- The register's copy, when it was read, and the subject's revision at the time.
    remote        json,
    read_at       timestamptz NOT NULL,
    read_revision bigint NOT NULL,
    PRIMARY KEY (run_id, subject_id)
);
CREATE INDEX ON lodge.tasks (run_id, subject_id) WHERE pending;

CREATE TABLE lodge.changes (
    run_id      text NOT NULL,
    subject_id  bigint NOT NULL,
    id          text NOT NULL,
    -- The order of planning. A signal covers no change with a later number than its run had seen.
    seq         bigint GENERATED ALWAYS AS IDENTITY,
    entity      text NOT NULL,
    key         text NOT NULL,
    kind        text NOT NULL,
    part        text NOT NULL,
    state       text NOT NULL,
    -- Set for proposals only.
    fingerprint text NOT NULL,
    approved    boolean NOT NULL,
    attempts    integer NOT NULL,
    remote_id   text NOT NULL,
    fields      json,
    flags       text[],
    code        text NOT NULL,
    message     text NOT NULL,
    problems    json,
    -- The state of a proposal that can be answered. An index on state itself would slow every change's update.
    answerable  text GENERATED ALWAYS AS (CASE WHEN fingerprint <> '' AND state IN ('proposed', 'rejected') THEN state END) STORED,
    PRIMARY KEY (run_id, subject_id, id)
) WITH (fillfactor = 50); -- Each row is updated once or twice, which then touches no index.
CREATE INDEX ON lodge.changes (id) WHERE fingerprint <> '';
CREATE INDEX ON lodge.changes (run_id) WHERE fingerprint <> '';
CREATE INDEX ON lodge.changes (run_id, answerable, id) INCLUDE (flags) WHERE answerable IS NOT NULL;
CREATE INDEX ON lodge.changes (subject_id);

-- A proposal outlives the run that made it for as long as each new plan repeats it.
CREATE TABLE lodge.proposals (
    id          text PRIMARY KEY,
    scope_id    integer NOT NULL REFERENCES lodge.scopes,
    period      integer NOT NULL,
    sid         text COLLATE "C" NOT NULL,
    entity      text NOT NULL,
    key         text NOT NULL,
    kind        text NOT NULL,
    part        text NOT NULL,
    fingerprint text NOT NULL,
    flags       text[],
    state       text NOT NULL,
    expires_at  timestamptz NOT NULL,
    open        boolean NOT NULL DEFAULT true
);
CREATE UNIQUE INDEX ON lodge.proposals (scope_id, period, fingerprint) WHERE open;

-- A write that may have been sent. The primary key allows one for each subject.
CREATE TABLE lodge.intents (
    subject_id bigint PRIMARY KEY,
    scope_id   integer NOT NULL,
    run_id     text NOT NULL,
    write      json NOT NULL,
    -- Nothing is sent after this.
    deadline   timestamptz NOT NULL,
    looked_for boolean NOT NULL DEFAULT false
);

-- What people decided, who and when.
CREATE TABLE lodge.decisions (
    id         text PRIMARY KEY,
    scope_id   integer NOT NULL REFERENCES lodge.scopes,
    kind       text NOT NULL,
    run_id     text,
    sid        text,
    detail     json NOT NULL,
    decided_by text NOT NULL,
    decided_at timestamptz NOT NULL DEFAULT now(),
    -- For a verdict, the changes it reached. Null until the run has taken it.
    covered    text[],
    refusal    text NOT NULL DEFAULT ''
);
CREATE INDEX ON lodge.decisions (scope_id, kind, sid);
CREATE INDEX ON lodge.decisions (run_id);
CREATE INDEX ON lodge.decisions USING gin (covered);

-- The SIDs in each period's latest extract.
CREATE TABLE lodge.cohorts (
    scope_id integer NOT NULL REFERENCES lodge.scopes,
    period   integer NOT NULL,
    sids     text[] NOT NULL,
    PRIMARY KEY (scope_id, period)
);

-- Registers limit requests by the caller's address, so every institution shares one budget.
CREATE TABLE lodge.rate_budgets (
    host          text PRIMARY KEY,
    minute        timestamptz NOT NULL,
    spent         integer NOT NULL,
    blocked_until timestamptz NOT NULL DEFAULT '-infinity'
);

-- How long a scope's requests have been held back. Waits that overlap count once.
CREATE TABLE lodge.rate_waits (
    scope_id   integer PRIMARY KEY REFERENCES lodge.scopes,
    total      interval NOT NULL,
    counted_to timestamptz NOT NULL
);

-- Each period's latest whole look at the source and the register: a run's plan, or a preview.
CREATE TABLE lodge.looks (
    scope_id  integer NOT NULL REFERENCES lodge.scopes,
    period    integer NOT NULL,
    looked_at timestamptz NOT NULL,
    -- Null for a preview.
    run_id    text,
    counts    json NOT NULL,
    PRIMARY KEY (scope_id, period)
);

-- Each subject as it was last looked at. A row is rewritten only when its digest changes.
CREATE TABLE lodge.standings (
    scope_id   integer NOT NULL,
    sid        text COLLATE "C" NOT NULL,
    period     integer NOT NULL,
    digest     text NOT NULL,
    name       text NOT NULL,
    search     text COLLATE "C" NOT NULL,
    -- The last run that had changes for it, while it still has any.
    run_id     text,
    subject_id bigint,
    -- Set if its plan held a change. Otherwise a held change in that run came to light in sending.
    held       boolean NOT NULL,
    -- A preview's changes and their states. Waiting is set if one is not already with a run.
    states     text[],
    previewed  boolean NOT NULL GENERATED ALWAYS AS (states IS NOT NULL) STORED,
    waiting    boolean NOT NULL,
    changes    json,
    -- The source's and the register's values. Null if submitted data already says it all.
    seen       json,
    PRIMARY KEY (scope_id, sid, period) INCLUDE (search)
);
CREATE INDEX ON lodge.standings (scope_id, run_id, subject_id) INCLUDE (period, sid, held, previewed) WHERE run_id IS NOT NULL;
CREATE INDEX ON lodge.standings (scope_id, period, sid) INCLUDE (waiting) WHERE previewed;

-- What that look found for a person to put right. Those with no SID concern the source or register as a whole.
CREATE TABLE lodge.findings (
    scope_id integer NOT NULL,
    sid      text COLLATE "C" NOT NULL,
    period   integer NOT NULL,
    seq      integer NOT NULL,
    kind     text COLLATE "C" NOT NULL,
    entity   text COLLATE "C" NOT NULL,
    field    text COLLATE "C" NOT NULL,
    code     text COLLATE "C" NOT NULL,
    detail   json NOT NULL,
    PRIMARY KEY (scope_id, sid, period, seq)
);

-- Reports and other views that are slow to make. Any may be made again, so erasure drops them all.
CREATE TABLE lodge.snapshots (
    scope_id integer NOT NULL REFERENCES lodge.scopes,
    period   integer NOT NULL,
    name     text NOT NULL,
    body     json NOT NULL,
    PRIMARY KEY (scope_id, period, name)
);

-- All that is kept of a subject who has been erased: enough not to create them a second time.
CREATE TABLE lodge.forgotten (
    scope_id     integer NOT NULL REFERENCES lodge.scopes,
    sid_digest   text NOT NULL,
    -- Empty if the subject was not linked.
    remote_id    text NOT NULL,
    forgotten_by text NOT NULL,
    forgotten_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (scope_id, sid_digest)
);

-- Digests of what people have been notified of, so that they are not told again.
CREATE TABLE lodge.told (
    scope_id integer NOT NULL REFERENCES lodge.scopes,
    topic    text NOT NULL,
    items    text[] NOT NULL,
    PRIMARY KEY (scope_id, topic)
);

-- Notifications not yet delivered.
CREATE TABLE lodge.outbox (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    scope_id  integer NOT NULL REFERENCES lodge.scopes,
    channel   text NOT NULL,
    message   json NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now(),
    due_at    timestamptz NOT NULL DEFAULT now(),
    failure   text NOT NULL DEFAULT ''
);

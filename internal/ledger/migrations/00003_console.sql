-- +goose Up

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

CREATE INDEX ON lodge.changes (run_id) WHERE fingerprint <> '';

-- The subjects that had a change not yet confirmed when the run last came to rest, if they were few.
-- No other can come to have one, so pages need not read the rest of a large run's changes.
ALTER TABLE lodge.runs ADD COLUMN unconfirmed bigint[];

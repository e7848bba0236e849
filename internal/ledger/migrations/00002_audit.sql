-- +goose Up

-- The change that a version came of, for the audit trail. Null for one that a decision wrote.
ALTER TABLE lodge.submitted ADD COLUMN change_id text;
CREATE INDEX ON lodge.changes (subject_id);
CREATE INDEX ON lodge.decisions USING gin (covered);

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

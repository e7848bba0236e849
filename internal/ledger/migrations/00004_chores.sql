-- +goose Up
ALTER TABLE lodge.runs
    -- How often it has stopped running, and how many of those stops have been followed up.
    ADD COLUMN rests       integer NOT NULL DEFAULT 0,
    ADD COLUMN followed_up integer NOT NULL DEFAULT 0,
    -- Set once its extract has been removed.
    ADD COLUMN pruned      boolean NOT NULL DEFAULT false;
CREATE INDEX ON lodge.runs (scope_id) WHERE followed_up < rests;

-- A digest of what was last copied to the user's own database.
ALTER TABLE lodge.subjects ADD COLUMN written_back text;

-- When the register is next asked for the facts that it owes, by whichever worker gets there first.
ALTER TABLE lodge.scopes ADD COLUMN collect_at timestamptz NOT NULL DEFAULT '-infinity';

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

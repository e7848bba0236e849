-- +goose Up

-- For a register that cannot be read, but takes the same write twice without harm.
ALTER TABLE lodge.subjects
    -- Why the register may not hold what was submitted. Null if it does.
    ADD COLUMN doubt            text,
    -- Digests of the writes that had no answer, and the time until which one may still land.
    ADD COLUMN unanswered       text[],
    ADD COLUMN unanswered_until timestamptz;
CREATE INDEX ON lodge.subjects (scope_id) WHERE doubt IS NOT NULL;

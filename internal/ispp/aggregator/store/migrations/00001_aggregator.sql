-- +goose Up
CREATE SCHEMA ispp;

-- One row. A copy of the server reloads what it holds of a table when that table's number moves.
CREATE TABLE ispp.versions (
    accounts   bigint NOT NULL,
    gazetteer  bigint NOT NULL,
    vocabulary bigint NOT NULL
);
INSERT INTO ispp.versions VALUES (1, 1, 1);

-- One row: the secret in records' IDs. A DC.Identifier may spell out a withheld address, which could be found by trying guesses against a plain hash.
CREATE TABLE ispp.salt (salt text NOT NULL);
INSERT INTO ispp.salt VALUES (gen_random_uuid());

-- Sources and readers' keys. A row is never deleted, and a revoked one has no secret.
CREATE TABLE ispp.accounts (
    role        text NOT NULL CHECK (role IN ('source', 'key')),
    name        text NOT NULL,
    secret_hash bytea,
    profile     jsonb NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX accounts_name ON ispp.accounts (role, lower(name));

CREATE TABLE ispp.records (
    -- A salted hash of the source and DC.Identifier, so this is the key of both.
    id             text COLLATE "C" PRIMARY KEY,
    source         text NOT NULL,
    kind           text NOT NULL CHECK (kind IN ('ECD', 'FSD')),
    state          text NOT NULL CHECK (state IN ('indexed', 'duplicate', 'removed', 'held')),
    -- Whether it has ever been indexed, so that a harvester may hold it.
    published      boolean NOT NULL,
    authoritative  boolean NOT NULL,
    checksum       text NOT NULL,
    received       timestamptz NOT NULL,
    -- Rises strictly in the order of commits: see Store.Begin.
    changed        timestamptz NOT NULL UNIQUE,
    -- The public position. An accuracy of '' means none.
    accuracy       text NOT NULL,
    lat            float8 NOT NULL,
    lon            float8 NOT NULL,
    -- The record that this one was found to duplicate, if any, and its checksum at the time.
    match_id       text COLLATE "C" NOT NULL,
    match_checksum text NOT NULL,
    match_reason   text NOT NULL,
    match_reviewed boolean NOT NULL,
    distinct_from  text[] NOT NULL,
    -- The public summary, as CBOR. It never holds a withheld address.
    summary        bytea NOT NULL,
    -- The upload as canonical XML, address and all, compressed with MinLZ.
    document       bytea NOT NULL
-- Compressing a row again, or moving it out of line, would cost more than the rest of an insert.
) WITH (toast_tuple_target = 8160);

-- What administrators have done.
CREATE TABLE ispp.decisions (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    record_id  text COLLATE "C" NOT NULL,
    action     text NOT NULL,
    other_id   text NOT NULL,
    decided_by text NOT NULL,
    decided_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX decisions_record ON ispp.decisions (record_id);

-- Postcodes (S2 4AN), sectors (S2 4) and outcodes (S2).
CREATE TABLE ispp.positions (
    code    text COLLATE "C" PRIMARY KEY,
    lat     float8 NOT NULL,
    lon     float8 NOT NULL,
    -- The mean of the postcodes held, for want of an imported row.
    derived boolean NOT NULL
);

CREATE TABLE ispp.places (
    outcode text COLLATE "C" NOT NULL,
    town    text NOT NULL,
    region  text NOT NULL,
    country text NOT NULL
);

CREATE TABLE ispp.terms (
    internal_id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    list        integer NOT NULL,
    id          text NOT NULL,
    name        text NOT NULL,
    top         boolean NOT NULL DEFAULT true,
    active      boolean NOT NULL DEFAULT true,
    broader     text[] NOT NULL DEFAULT '{}',
    preferred   text NOT NULL DEFAULT '',
    UNIQUE (list, id)
);

-- All that is known of the short lists.
INSERT INTO ispp.terms (list, id, name) VALUES
    (1, '8', 'Local Award'), (2, '3', 'Region'), (4, '3', 'CCTV'), (5, '9', 'Post'),
    (7, '1', 'Unknown'), (7, '2', 'Service details confirmed'), (8, '8', 'Self referral'), (9, '4', 'Council');

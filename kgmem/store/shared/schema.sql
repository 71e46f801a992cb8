-- Format 2. Times are microseconds since 1970 in UTC.
CREATE TABLE kgmem_store (
    format integer NOT NULL,
    id text NOT NULL,  -- names each node's cache folder
    unfinished text    -- why the store is not whole, while a copy into it is under way
);
CREATE TABLE kgmem_files (
    name text PRIMARY KEY,
    content bytea NOT NULL
);
CREATE TABLE kgmem_collections (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stem text NOT NULL UNIQUE,  -- the name as a file is called, which any database can hold and index
    name bytea NOT NULL,
    origin text NOT NULL,
    generation integer NOT NULL,
    embedder text,
    vectors bigint NOT NULL DEFAULT 0
);
-- The origins of collections that were dropped, which tell that from history lost in a failover.
CREATE TABLE kgmem_dropped (
    origin text PRIMARY KEY
);
CREATE TABLE kgmem_transactions (
    collection bigint NOT NULL,
    tx bigint NOT NULL,
    recorded bigint NOT NULL,
    clock bigint NOT NULL,
    live boolean NOT NULL,
    resolver integer NOT NULL,
    last_id bigint NOT NULL,
    generation integer NOT NULL,
    hash text NOT NULL,
    PRIMARY KEY (collection, tx)
);
CREATE TABLE kgmem_records (
    collection bigint NOT NULL,
    id bigint NOT NULL,
    tx bigint NOT NULL,
    kind text NOT NULL,
    body text NOT NULL,  -- not jsonb: its bytes are hashed
    salt text,
    digest text NOT NULL,
    PRIMARY KEY (collection, id)
);
CREATE TABLE kgmem_vectors (
    collection bigint NOT NULL,
    model text NOT NULL,
    key bigint NOT NULL,
    record bigint NOT NULL,
    vector bytea NOT NULL,
    PRIMARY KEY (collection, model, key)
);
-- What `watch` has read. It may begin before its collection does.
CREATE TABLE kgmem_watched (
    stem text NOT NULL,
    position bigint GENERATED ALWAYS AS IDENTITY,
    line text NOT NULL,
    PRIMARY KEY (stem, position)
);
-- The latest saved projection of a large collection, in parts.
CREATE TABLE kgmem_projections (
    collection bigint NOT NULL,
    name text NOT NULL,
    part integer NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (collection, part)
);
ALTER TABLE kgmem_projections ALTER content SET STORAGE EXTERNAL;

-- The time, and how a collection stands. Every read asks it, and only a function keeps its plan behind a pooler.
CREATE FUNCTION kgmem_tip(wanted text) RETURNS TABLE (
    now bigint, id bigint, origin text, embedder text, vectors bigint,
    tx bigint, recorded bigint, clock bigint, live boolean, resolver integer, last_id bigint, generation integer, hash text
) LANGUAGE plpgsql STABLE AS $$ BEGIN
    RETURN QUERY SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, c.id, c.origin, c.embedder, c.vectors,
        t.tx, t.recorded, t.clock, t.live, t.resolver, t.last_id, t.generation, t.hash
    FROM (SELECT) one LEFT JOIN kgmem_collections c ON c.stem = wanted LEFT JOIN LATERAL (
        SELECT * FROM kgmem_transactions own WHERE own.collection = c.id ORDER BY own.tx DESC LIMIT 1
    ) t ON true;
END $$;

-- AUTOINCREMENT never reuses a number, so `written` can serve as a reader's cursor.
CREATE TABLE entries (
    written INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    scope TEXT NOT NULL,
    partition TEXT NOT NULL,
    asked_on TEXT NOT NULL,
    stored_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    data_version TEXT,
    seconds REAL NOT NULL,
    size INTEGER NOT NULL,
    terms TEXT NOT NULL,
    vector BLOB NOT NULL,
    tags TEXT NOT NULL,
    question TEXT NOT NULL,
    payload TEXT NOT NULL
) STRICT;
CREATE INDEX entries_by_partition ON entries (partition, written, id);
CREATE INDEX entries_by_expiry ON entries (expires_at);

-- Apart from the entries, so that a hit does not write its answer again.
CREATE TABLE uses (
    used INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE REFERENCES entries (id) ON DELETE CASCADE
) STRICT;

CREATE TABLE labels (
    label TEXT NOT NULL,
    id TEXT NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
    PRIMARY KEY (label, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX labels_by_entry ON labels (id);

CREATE TABLE rejections (
    asked_id TEXT NOT NULL,
    entry_id TEXT NOT NULL,
    PRIMARY KEY (asked_id, entry_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE counters (name TEXT PRIMARY KEY, amount REAL NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO counters VALUES ('entries', 0), ('bytes', 0);

CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
    UPDATE counters SET amount = amount + 1 WHERE name = 'entries';
    UPDATE counters SET amount = amount + new.size WHERE name = 'bytes';
    INSERT INTO uses (id) VALUES (new.id);
END;

CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
    UPDATE counters SET amount = amount - 1 WHERE name = 'entries';
    UPDATE counters SET amount = amount - old.size WHERE name = 'bytes';
END;

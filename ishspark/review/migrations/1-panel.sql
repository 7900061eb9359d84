-- Format version 1. A later format is a new file of this folder, never an edit here.

CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE reviewers (name TEXT PRIMARY KEY, lead INTEGER NOT NULL, added TEXT NOT NULL);

-- Only a digest of each link's secret is kept, so a backup opens no door.
CREATE TABLE links (digest TEXT PRIMARY KEY, name TEXT NOT NULL REFERENCES reviewers);

-- The rows on each reviewer's screen, which nobody else is dealt for a while.
CREATE TABLE hands (
    queue TEXT NOT NULL,
    name TEXT NOT NULL REFERENCES reviewers,
    numbers TEXT NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (queue, name)
) WITHOUT ROWID;

-- Verdicts given without sight of anyone else's. The decisions themselves are the queue's.
CREATE TABLE blind_verdicts (
    queue TEXT NOT NULL,
    number INTEGER NOT NULL,
    draw REAL NOT NULL,  -- from 0 to 1; under the panel's share, the row is judged twice
    first TEXT NOT NULL REFERENCES reviewers,
    first_verdict TEXT NOT NULL,
    second TEXT REFERENCES reviewers,
    second_verdict TEXT,
    PRIMARY KEY (queue, number)
) WITHOUT ROWID;
CREATE INDEX judged_once ON blind_verdicts (queue, draw, first) WHERE second IS NULL;

-- The rest serves the output of `score`. A response keeps its number while its text stays.
CREATE TABLE responses (
    number INTEGER PRIMARY KEY,
    prompt_id TEXT NOT NULL,
    response_id TEXT NOT NULL,
    response TEXT NOT NULL,
    reason TEXT,  -- why the machine marked it for review
    machine TEXT NOT NULL,  -- what else the machine said of it
    present INTEGER NOT NULL,  -- whether the folder's current scores hold it
    state TEXT NOT NULL,  -- follows from `reason` and the ratings
    label TEXT,  -- the score on which its raters agree
    UNIQUE (prompt_id, response_id, response)
);
CREATE INDEX responses_by_state ON responses (state, reason, prompt_id) WHERE present;
CREATE VIRTUAL TABLE response_search USING fts5 (
    response_id, response, content = responses, content_rowid = number
);

CREATE TABLE ratings (
    rating INTEGER PRIMARY KEY,
    number INTEGER NOT NULL REFERENCES responses,
    label TEXT NOT NULL,
    final INTEGER NOT NULL,
    who TEXT NOT NULL,
    at TEXT NOT NULL,
    note TEXT NOT NULL,
    undone_at TEXT
);
CREATE INDEX ratings_by_response ON ratings (number);
CREATE INDEX ratings_by_person ON ratings (who, rating);

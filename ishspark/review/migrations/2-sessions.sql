-- Each browser that has followed a link. As for links, only a digest of its secret is kept.
CREATE TABLE sessions (
    digest TEXT PRIMARY KEY,
    name TEXT NOT NULL REFERENCES reviewers,
    until REAL NOT NULL
);

ALTER TABLE hands RENAME TO assignments;

-- How many rows the first verdict covered: one card stands for the pairs of copies.
ALTER TABLE blind_verdicts ADD COLUMN covered INTEGER NOT NULL DEFAULT 1;

-- A rater's note on a response that they have not rated. Any other note stands in its rating.
CREATE TABLE response_notes (
    number INTEGER NOT NULL REFERENCES responses,
    who TEXT NOT NULL,
    at TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (number, who)
) WITHOUT ROWID;

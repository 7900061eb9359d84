-- From format version 1 to 2. `Store.migrate` then works out the state of each decided finding.

-- Whether people's decisions make a finding a fault (1), clear it (0), or leave that to its score.
ALTER TABLE findings ADD COLUMN upheld INTEGER;
-- The hash of the text that a leak gave away. The leak counts again whenever the item has that text.
ALTER TABLE findings ADD COLUMN found_for TEXT;
UPDATE findings SET found_for = (
    SELECT hash FROM versions JOIN texts USING (text) WHERE item = a AND run < coalesce(
        (SELECT max(read_in) FROM sources WHERE hash = json_extract(evidence, '$.source_hash')),
        found_in
    ) ORDER BY run DESC
) WHERE b IS NULL AND found;

-- Version 1 made every imported verdict final, and let any later one dispute it. A settlement stands
-- against later verdicts, so only a final decision that overruled someone, and is undisputed, is one.
DROP TRIGGER decisions_stay;
CREATE TEMPORARY TABLE counted AS SELECT decision, finding, verdict, who, hash_a || coalesce(hash_b, '') AS judged
FROM decisions WHERE decision NOT IN (SELECT decision FROM undos);
CREATE INDEX temp.counted_by_finding ON counted (finding);
UPDATE decisions SET final = 0 WHERE final AND decision NOT IN (
    SELECT own.decision FROM counted AS own JOIN counted AS other USING (finding, judged)
    WHERE other.who != own.who GROUP BY own.decision
    HAVING max(other.decision < own.decision)
        AND NOT max(other.decision > own.decision AND other.verdict != own.verdict)
);
DROP TABLE counted;
ALTER TABLE decisions RENAME COLUMN final TO settles;
ALTER TABLE decisions ADD COLUMN alone INTEGER NOT NULL DEFAULT 0;  -- not for exact copies
-- The ids of an imported row without hashes, by which it is known again once they name other items.
ALTER TABLE decisions ADD COLUMN typed_ids TEXT;
CREATE INDEX decisions_by_ids ON decisions (typed_ids) WHERE typed_ids IS NOT NULL;
CREATE TRIGGER decisions_stay BEFORE UPDATE ON decisions
BEGIN SELECT raise(ABORT, 'decisions are never changed'); END;

-- A note that was typed after a decision, in place of its earlier one, or without any decision.
CREATE TABLE notes (
    note INTEGER PRIMARY KEY,
    finding INTEGER NOT NULL REFERENCES findings,
    decision INTEGER REFERENCES decisions,
    who TEXT NOT NULL,
    at TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX notes_by_finding ON notes (finding, decision);

-- A form has items until it is withdrawn.
ALTER TABLE forms ADD COLUMN headers TEXT NOT NULL DEFAULT '{}';  -- its file's own, by our names
ALTER TABLE forms ADD COLUMN scored_in INTEGER NOT NULL DEFAULT 0;  -- the last run to score its pairs
UPDATE forms SET
    headers = coalesce((SELECT value FROM facts WHERE name = 'form_headers'), '{}'),
    scored_in = coalesce((SELECT max(run) FROM runs WHERE job = 'forms'), 0);
DELETE FROM facts WHERE name = 'form_headers';
ALTER TABLE form_items ADD COLUMN locked INTEGER NOT NULL DEFAULT 0;

-- A row that puts an item back ends the substitution of which it is the reverse.
ALTER TABLE swaps ADD COLUMN puts_back INTEGER NOT NULL DEFAULT 0;
UPDATE swaps SET puts_back = 1 WHERE item = (
    SELECT first.substitute FROM swaps AS first WHERE first.form = swaps.form
        AND min(first.item, first.substitute) = min(swaps.item, swaps.substitute)
        AND max(first.item, first.substitute) = max(swaps.item, swaps.substitute)
    ORDER BY first.swap
);

-- Each form's closest pairs, and those that its ranked substitutes would bring. A pair under the
-- cut is a finding of the queue `close`, which is to `pair` as `lead` is to `leak`.
CREATE TABLE form_closest (
    form INTEGER NOT NULL REFERENCES forms,
    finding INTEGER NOT NULL REFERENCES findings,
    PRIMARY KEY (form, finding)
) WITHOUT ROWID;

CREATE TABLE sign_offs (
    sign_off INTEGER PRIMARY KEY,
    form INTEGER NOT NULL REFERENCES forms,
    who TEXT NOT NULL,
    at TEXT NOT NULL,
    note TEXT NOT NULL,
    record TEXT NOT NULL  -- all that was known of the form then
);
CREATE INDEX sign_offs_by_form ON sign_offs (form);

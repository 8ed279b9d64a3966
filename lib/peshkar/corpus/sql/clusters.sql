-- Group citations into clusters, one for each decision.

-- A rare citation that is one keystroke from a common one, under the same name, is a misprint.
CREATE TABLE misprints AS
SELECT rare.citation_id, min(common.citation_id) AS corrected_id
FROM citation_nodes AS rare JOIN citation_nodes AS common USING (name_id, series)
WHERE common.support >= 8 AND common.support >= 4 * rare.support
    AND damerau_levenshtein(rare.citation_key, common.citation_key) = 1
GROUP BY rare.citation_id;

-- A citation that belongs to an unrelated name is also a misprint, and is dropped from its form.
CREATE TABLE form_citations AS
WITH printed AS MATERIALIZED (
    SELECT form_id, printed.support, citation_id, printed.name_id, nodes.name_id AS owner_name_id
    FROM printed_citations AS printed JOIN citation_nodes AS nodes USING (citation_key)
), conflicts AS MATERIALIZED (
    SELECT pairs.name_id, owner_name_id
    FROM (SELECT DISTINCT name_id, owner_name_id FROM printed WHERE name_id <> owner_name_id) AS pairs
    JOIN names USING (name_id) JOIN names AS owners ON owners.name_id = owner_name_id
    WHERE NOT are_names_compatible(names.words, owners.words)
)
SELECT form_id, support, coalesce(corrected_id, citation_id) AS citation_id
FROM printed ANTI JOIN conflicts USING (name_id, owner_name_id)
LEFT JOIN misprints USING (citation_id);

DROP TABLE printed_citations;

CREATE TABLE members AS
SELECT citation_id, citation_id AS cluster_id FROM citation_nodes ANTI JOIN misprints USING (citation_id);

CREATE VIEW cluster_summaries AS
SELECT
    cluster_id, list(series_id) AS series_ids, min(year) AS year, max(support) AS support,
    arg_max(name_id, (support::BIGINT << 32) - citation_id) AS name_id,
    arg_min(court, (series_id::BIGINT << 32) + citation_id) AS court,
    arg_min(citation, (series_id::BIGINT << 32) + citation_id) AS preferred_citation
FROM members JOIN citation_nodes USING (citation_id) JOIN reporter_series USING (series)
GROUP BY cluster_id;

-- Parallel citations: the input of merge_round.sql.
CREATE TABLE edges AS
SELECT one.citation_id AS cluster_id, other.citation_id AS other_id, sum(one.support) AS weight
FROM form_citations AS one JOIN form_citations AS other USING (form_id)
WHERE one.citation_id <> other.citation_id
GROUP BY ALL;

-- '(2013) 1 SCCC 212' and '2013 SCC 212' are '(2013) 1 SCC 212' if they are given for one case.
INSERT INTO edges
WITH numbered AS MATERIALIZED (
    SELECT citation_id, year, regexp_extract(citation_key, '\d+$') AS page, drop_common_words(words)[1] AS word
    FROM citation_nodes SEMI JOIN members USING (citation_id) JOIN names USING (name_id)
)
SELECT one.citation_id, other.citation_id, 1
FROM numbered AS one JOIN numbered AS other USING (year, page, word)
WHERE one.citation_id <> other.citation_id;

CREATE VIEW linked_citations AS
SELECT
    id, key, authority,
    ['overruled', 'distinguished', 'followed', 'mentioned', 'argued'][packed >> 56] AS treatment,
    mentions, (packed >> 28) & 268435455 AS start, packed & 268435455 AS "end"
FROM (
    SELECT
        id, authority, arg_min(key, (packed, key)) AS key, min(packed) AS packed,
        sum(mentions)::BIGINT AS mentions
    FROM resolved GROUP BY id, authority
)
ORDER BY id, authority;

CREATE VIEW linked_authorities AS
WITH commonest_names AS (
    SELECT authority, arg_max(name, (contains(name, ' v. '), uses, name)) AS name
    FROM (SELECT authority, name, count(*) AS uses FROM resolved JOIN forms USING (form_id) GROUP BY ALL)
    GROUP BY authority
), citation_lists AS (
    SELECT authority, list_transform(
        list_sort(list({series_id: series_id, citation: citation})), lambda entry: entry.citation
    ) AS citations
    FROM targets JOIN members USING (cluster_id) JOIN citation_nodes USING (citation_id)
    JOIN reporter_series USING (series)
    GROUP BY authority
), counts AS (
    SELECT authority, count(*) AS cited_by FROM (SELECT DISTINCT authority, id FROM resolved) GROUP BY authority
)
SELECT authority, name, coalesce(citations, []) AS citations, decision_id AS id, cited_by
FROM counts JOIN commonest_names USING (authority) LEFT JOIN citation_lists USING (authority)
LEFT JOIN authority_decisions USING (authority)
ORDER BY cited_by DESC, authority;

-- The reviewed judgment has the stated court, and any two of the stated date, the stated case
-- number and the same parties. No stated fact may contradict it.
CREATE VIEW linked_appeals AS
WITH headings AS MATERIALIZED (
    SELECT judgments.*, decision_id, words
    FROM judgments JOIN decisions USING (id) LEFT JOIN names USING (name_id)
), appellate AS MATERIALIZED (
    FROM headings WHERE appeal_from_date IS NOT NULL OR appeal_from_case_number IS NOT NULL
), candidates AS (
    SELECT appellate.id, reviewed.id AS reviewed_id
    FROM appellate JOIN (SELECT id, unnest(case_numbers) AS case_number FROM headings) AS reviewed
        ON case_number = appeal_from_case_number
    UNION
    SELECT one.id, other.id
    FROM (SELECT id, appeal_from_date AS date, unnest(drop_common_words(words)) AS word FROM appellate) AS one
    JOIN (
        FROM (SELECT id, date, unnest(drop_common_words(words)) AS word FROM headings)
        QUALIFY count(*) OVER (PARTITION BY date, word) <= getvariable('max_block_size')
    ) AS other USING (date, word)
)
SELECT appellate.id, min(reviewed.decision_id) AS reviewed_id
FROM candidates JOIN appellate USING (id) JOIN headings AS reviewed ON reviewed.id = reviewed_id
WHERE CASE
    WHEN reviewed.decision_id = appellate.decision_id OR reviewed.date > appellate.date
        OR reviewed.court <> appellate.appeal_from_court OR reviewed.date <> appellate.appeal_from_date
        THEN false
    WHEN list_contains(reviewed.case_numbers, appellate.appeal_from_case_number) THEN
        (reviewed.date = appellate.appeal_from_date AND reviewed.court = appellate.appeal_from_court)
        OR share_rare_word(appellate.words, reviewed.words)
    ELSE (appellate.appeal_from_case_number IS NULL OR length(reviewed.case_numbers) = 0)
        AND reviewed.court <> 'Supreme Court of India' AND is_same_party(appellate.words, reviewed.words)
END
GROUP BY appellate.id HAVING count(DISTINCT reviewed.decision_id) = 1
ORDER BY appellate.id;

CREATE VIEW linked_benches AS
SELECT id, judge, min(name) AS name FROM sittings JOIN judge_identities USING (court, name, year)
GROUP BY id, judge ORDER BY id, judge;

CREATE VIEW linked_judges AS
SELECT
    judge, min(full_name) AS name, nullif(min(court), '') AS court,
    list_sort(list(DISTINCT name)) AS spellings, min(nullif(year, 0)) AS first_year,
    max(nullif(year, 0)) AS last_year, count(DISTINCT id) AS judgments
FROM sittings JOIN judge_identities USING (court, name, year)
GROUP BY judge ORDER BY judge;

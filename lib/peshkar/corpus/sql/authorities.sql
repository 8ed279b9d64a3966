-- Match clusters to judgments, and resolve each cited form to an authority.

-- Pairs of names that denote the same parties. A name is compared only with the names of decisions
-- that contain its rarest word, so the work is linear. A name of common words must match exactly.
CREATE TABLE similar_names AS
WITH postings AS MATERIALIZED (
    SELECT name_id AS target_id, unnest(list_distinct(drop_common_words(words))) AS word
    FROM names
    WHERE has_both_sides
        AND name_id IN (SELECT name_id FROM citation_nodes UNION SELECT name_id FROM judgment_forms)
), frequencies AS (
    SELECT word, count(*) AS frequency FROM postings GROUP BY word
), probes AS (
    SELECT name_id, arg_min(word, (frequency, word)) AS word
    FROM (SELECT name_id, unnest(words) AS word FROM names WHERE has_both_sides)
    JOIN frequencies USING (word)
    -- A word that only this name has would find nothing.
    WHERE frequency <= getvariable('max_block_size')
        AND (frequency > 1 OR name_id NOT IN (SELECT target_id FROM postings))
    GROUP BY name_id
), pairs AS MATERIALIZED (
    SELECT probes.name_id, target_id
    FROM probes JOIN postings USING (word)
    JOIN names AS one ON one.name_id = probes.name_id JOIN names AS other ON other.name_id = target_id
    WHERE probes.name_id <> target_id AND CASE
        WHEN NOT list_has_any(one.first_initials, other.first_initials) THEN false
        WHEN NOT list_has_any(one.second_initials, other.second_initials) THEN false
        WHEN NOT is_same_party(one.first_words, other.first_words) THEN false
        WHEN NOT is_same_party(one.second_words, other.second_words) THEN false
        -- One shared word must lead both names: 'Selvam' is not 'Panneer Selvam'.
        ELSE count_matches(drop_common_words(one.words), drop_common_words(other.words)) > 1
            OR (is_same_word(list_filter(one.words, lambda word: length(word) > 2)[1],
                list_filter(other.words, lambda word: length(word) > 2)[1]))
    END
)
FROM pairs UNION SELECT target_id, name_id FROM pairs
UNION SELECT name_id, name_id FROM names WHERE has_both_sides;

-- The directory can hold one decision twice, from two sources. The copy with more citations,
-- or else the lower id, stands for both.
CREATE TABLE decisions AS
WITH distinct_headings AS (
    SELECT name_id, court, date, min({rank: -citation_count, id: id}) AS copy FROM judgment_forms GROUP BY ALL
), first_copies AS (
    SELECT one.name_id, one.court, one.date, min(other.copy).id AS decision_id
    FROM distinct_headings AS one JOIN similar_names USING (name_id)
    JOIN distinct_headings AS other
        ON other.name_id = target_id AND other.date = one.date AND other.court = one.court
    GROUP BY ALL
), by_name AS MATERIALIZED (
    SELECT judgment_forms.*, coalesce(decision_id, id) AS decision_id
    FROM judgment_forms LEFT JOIN first_copies USING (name_id, court, date)
), by_citation AS (
    SELECT decision_id, min(shared_id) AS shared_id FROM (
        SELECT decision_id, min(decision_id) OVER (PARTITION BY citation_id, date) AS shared_id
        FROM by_name JOIN form_citations USING (form_id) WHERE date IS NOT NULL
    ) GROUP BY decision_id
)
SELECT by_name.* REPLACE (coalesce(shared_id, decision_id) AS decision_id)
FROM by_name LEFT JOIN by_citation USING (decision_id);

CREATE TABLE form_clusters AS
SELECT form_id, arg_max(cluster_id, (clusters.support::BIGINT << 32) - cluster_id) AS cluster_id
FROM form_citations JOIN members USING (citation_id) JOIN clusters USING (cluster_id)
GROUP BY form_id;

CREATE TABLE own_clusters AS
SELECT DISTINCT decision_id, decisions.date, cluster_id, series_ids
FROM decisions JOIN form_citations USING (form_id) JOIN members USING (citation_id)
JOIN clusters USING (cluster_id)
WHERE is_equal_or_unknown(clusters.court, decisions.court)
    AND coalesce(clusters.year >= year(decisions.date), true);

CREATE TABLE cluster_decisions AS
WITH by_citation AS (
    SELECT cluster_id, min(decision_id) AS decision_id FROM own_clusters
    GROUP BY cluster_id HAVING count(DISTINCT date) <= 1
), candidates AS (
    SELECT cluster_id, min(decision_id) AS decision_id
    FROM clusters ANTI JOIN own_clusters USING (cluster_id) JOIN similar_names USING (name_id)
    JOIN (SELECT DISTINCT name_id, court, date, decision_id FROM decisions) AS decisions
        ON decisions.name_id = target_id
    JOIN names ON names.name_id = clusters.name_id
    -- A decision is reported within a year. A distinctive name allows for a second year.
    WHERE clusters.year - year(date) BETWEEN 0 AND 1 + (length(drop_common_words(words)) > 2)::INTEGER
        AND is_equal_or_unknown(clusters.court, decisions.court)
    GROUP BY cluster_id HAVING count(DISTINCT decision_id) = 1
), claims AS MATERIALIZED (
    SELECT cluster_id, decision_id, series_ids, support, false AS is_own
    FROM candidates JOIN clusters USING (cluster_id)
    UNION ALL SELECT cluster_id, decision_id, series_ids, 0, true FROM own_clusters
), contested AS (
    -- A judgment cannot have two citations in one series.
    SELECT one.cluster_id FROM claims AS one JOIN claims AS other USING (decision_id)
    WHERE one.cluster_id <> other.cluster_id AND list_has_any(one.series_ids, other.series_ids)
        AND (other.is_own OR 4 * other.support > one.support)
)
FROM by_citation UNION ALL FROM candidates ANTI JOIN contested USING (cluster_id);

-- Every known decision: a cluster of citations, a judgment, or both.
CREATE TABLE targets AS
WITH judgment_targets AS (
    SELECT DISTINCT decision_id, court, date FROM decisions
), named AS (
    SELECT
        decision_id, coalesce(judgment_targets.court, clusters.court) AS court, date, cluster_id,
        coalesce(year(date), year) AS year,
        CASE WHEN decision_id IS NULL THEN preferred_citation ELSE coalesce(
            arg_min(preferred_citation, (list_min(series_ids)::BIGINT << 32) + cluster_id)
                OVER (PARTITION BY coalesce(decision_id, preferred_citation)),
            'id:' || decision_id
        ) END AS authority
    FROM clusters LEFT JOIN cluster_decisions USING (cluster_id)
    FULL JOIN judgment_targets USING (decision_id)
)
FROM named;

CREATE TABLE name_candidates AS
WITH target_names AS (
    SELECT citation_nodes.name_id AS target_id, authority, targets.court, date, targets.year, clusters.support
    FROM targets JOIN clusters USING (cluster_id) JOIN members USING (cluster_id)
    JOIN citation_nodes USING (citation_id)
    UNION SELECT name_id, authority, targets.court, targets.date, year, 0
    FROM targets JOIN decisions USING (decision_id) WHERE targets.date IS NOT NULL
)
SELECT name_id, authority, court, date, year
FROM similar_names JOIN target_names USING (target_id)
GROUP BY name_id, authority, court, date, year
QUALIFY count(*) OVER (PARTITION BY name_id) <= getvariable('max_block_size')
    -- Beside a citation that is ten times as common, a rare one is probably a misprint.
    AND (date IS NOT NULL OR 10 * max(support) > max(max(support)) OVER (PARTITION BY name_id));

-- A name without a citation joins the only decision that fits its parties, year and court.
CREATE TABLE name_resolutions AS
WITH uncited AS (
    SELECT id, key, name_id, stated_year, stated_court, length(drop_common_words(words)) AS rare_word_count
    FROM cited_forms ANTI JOIN form_clusters USING (form_id) JOIN form_names USING (form_id)
    JOIN names USING (name_id)
)
SELECT id, key, min(authority) AS authority
FROM uncited JOIN judgment_forms AS citing USING (id)
JOIN name_candidates AS candidate ON candidate.name_id = uncited.name_id
WHERE coalesce(candidate.date <= citing.date, candidate.year <= year(citing.date) + 2, true)
    AND coalesce(abs(candidate.year - stated_year) <= 1, true)
    AND coalesce(ends_with(stated_court, candidate.court) OR starts_with(candidate.court, stated_court), true)
GROUP BY id, key
-- The fewer rare words a name has, the more other evidence it needs.
HAVING count(DISTINCT authority) = 1 AND bool_or(
    rare_word_count + 2 * (stated_year IS NOT NULL)::INTEGER
    + coalesce(stated_court IS NOT NULL OR candidate.court IN ('Supreme Court of India', citing.court), false)::INTEGER >= 2
);

CREATE TABLE authority_decisions AS
SELECT DISTINCT authority, decision_id, date FROM targets WHERE decision_id IS NOT NULL;

CREATE TABLE resolved AS
WITH matched AS (
    SELECT
        id, key, form_id, mentions, packed,
        coalesce(targets.authority, name_resolutions.authority) AS authority
    FROM cited_forms LEFT JOIN form_clusters USING (form_id) LEFT JOIN targets USING (cluster_id)
    LEFT JOIN name_resolutions USING (id, key)
)
SELECT
    id, key, matched.form_id, mentions, packed,
    -- A judgment never cites a later one. An unresolved form is an authority of its own.
    CASE WHEN authority IS NULL OR cited.date > citing.date
        THEN 'name:' || coalesce(replace(name_key, '|', 'v'), key) ELSE authority
    END AS authority
FROM matched LEFT JOIN authority_decisions AS cited USING (authority)
JOIN decisions AS citing USING (id)
LEFT JOIN (
    SELECT form_id AS named_form_id, name_key FROM form_names JOIN names USING (name_id)
) ON named_form_id = matched.form_id
WHERE cited.decision_id IS DISTINCT FROM citing.decision_id;

-- Merge each pair of clusters that are each other's best partner. A decision has one citation in
-- each series, one court and nearby years, so a misprint cannot bridge two decisions.

CREATE OR REPLACE TABLE edges AS
SELECT edges.*
FROM edges JOIN active AS one USING (cluster_id) JOIN active AS other ON other.cluster_id = other_id
WHERE NOT list_has_any(one.series_ids, other.series_ids)
    AND coalesce(abs(one.year - other.year) <= 2, true)
    AND is_equal_or_unknown(one.court, other.court);

CREATE OR REPLACE TABLE new_merges AS
WITH best AS (
    SELECT cluster_id, arg_max(other_id, (weight::BIGINT << 32) - other_id) AS other_id
    FROM edges GROUP BY cluster_id
)
SELECT one.cluster_id, one.other_id AS target_id
FROM best AS one JOIN best AS other
    ON one.other_id = other.cluster_id AND other.other_id = one.cluster_id
WHERE one.other_id < one.cluster_id;

INSERT INTO merges FROM new_merges;

CREATE OR REPLACE TABLE edges AS
SELECT
    coalesce(one.target_id, edges.cluster_id) AS cluster_id,
    coalesce(other.target_id, other_id) AS other_id, sum(weight) AS weight
FROM edges LEFT JOIN new_merges AS one USING (cluster_id)
LEFT JOIN new_merges AS other ON other.cluster_id = other_id
WHERE coalesce(one.target_id, edges.cluster_id) <> coalesce(other.target_id, other_id)
GROUP BY ALL;

CREATE OR REPLACE TABLE active AS
SELECT cluster_id, flatten(list(series_ids)) AS series_ids, min(year) AS year, min(court) AS court
FROM (
    SELECT coalesce(target_id, cluster_id) AS cluster_id, series_ids, year, court
    FROM active LEFT JOIN new_merges USING (cluster_id)
) SEMI JOIN edges USING (cluster_id)
GROUP BY cluster_id;

SELECT count(*) FROM edges;

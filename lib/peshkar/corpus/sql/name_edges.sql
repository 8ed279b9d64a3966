-- Citations that no judgment gives together are one decision if their name, court and year agree,
-- and no second decision between those parties is known for those years.
CREATE OR REPLACE TABLE edges AS
WITH comparable AS (
    SELECT clusters.* FROM clusters JOIN names USING (name_id) WHERE has_both_sides
    QUALIFY count(*) OVER (PARTITION BY name_id) BETWEEN 2 AND getvariable('max_block_size')
), pairs AS MATERIALIZED (
    SELECT
        name_id, one.cluster_id, other.cluster_id AS other_id,
        abs(one.year - other.year) <= 1 AND coalesce(one.court, other.court) IS NOT NULL
            AND is_equal_or_unknown(one.court, other.court) AS fits,
        list_has_any(one.series_ids, other.series_ids) AND 4 * other.support > one.support AS is_rival
    FROM comparable AS one JOIN comparable AS other USING (name_id)
    WHERE one.cluster_id <> other.cluster_id AND abs(one.year - other.year) <= 2
), ambiguous AS (SELECT cluster_id FROM pairs WHERE is_rival)
SELECT cluster_id, other_id, 1 AS weight FROM pairs
WHERE fits AND cluster_id NOT IN (FROM ambiguous) AND other_id NOT IN (FROM ambiguous);

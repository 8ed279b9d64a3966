-- A target always has a lower id, so the lowest id that a cluster reaches is its root.
CREATE OR REPLACE TABLE members AS
WITH RECURSIVE paths AS (
    SELECT cluster_id, target_id FROM merges
    UNION ALL
    SELECT paths.cluster_id, merges.target_id FROM paths JOIN merges ON merges.cluster_id = paths.target_id
)
SELECT citation_id, coalesce(root_id, cluster_id) AS cluster_id
FROM members LEFT JOIN (SELECT cluster_id, min(target_id) AS root_id FROM paths GROUP BY cluster_id)
    USING (cluster_id);

CREATE OR REPLACE TABLE clusters AS FROM cluster_summaries;

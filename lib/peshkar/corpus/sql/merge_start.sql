CREATE OR REPLACE TABLE active AS
SELECT cluster_id, series_ids, year, court FROM cluster_summaries SEMI JOIN edges USING (cluster_id);

CREATE OR REPLACE TABLE merges (cluster_id INTEGER, target_id INTEGER);

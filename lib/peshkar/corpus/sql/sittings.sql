-- An unknown court is '' and an unknown year is 0, so that both can be join keys.
CREATE TABLE sittings AS
SELECT id, coalesce(court, '') AS court, coalesce(year(date), 0) AS year, unnest(bench) AS name
FROM judgments;

SELECT
    one.court, one.name, one.year, count(DISTINCT id) AS judgment_count,
    list(DISTINCT other.name) AS colleagues
FROM sittings AS one JOIN sittings AS other USING (id)
GROUP BY ALL ORDER BY one.court;

"""Time `peshkar link` on generated corpora: python -m benchmarks.link [JUDGMENT_COUNT...]"""

import json
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import duckdb
import pyarrow.parquet as pq

from peshkar.batch.tables import SCHEMAS
from tests.support.services import PESHKAR

CITATIONS_PER_JUDGMENT = 10
JUDGMENTS_PER_PART = 100_000
# Decision number n has invented parties and two parallel citations. Half of the decisions are not
# in the corpus. The cited numbers are skewed, so that a few authorities are cited very often.
MACROS = """
CREATE MACRO draw(n, purpose, size) AS (hash(n || purpose) % size)::BIGINT;
CREATE MACRO make_word(n) AS
    ['Ba','Cha','De','Gu','Ha','Ja','Ko','Li','Ma','Na','Pu','Ra','So','Ti','Va','Ya'][n % 16 + 1]
    || array_to_string(list_transform([1, 2, 3, 4], lambda index:
        'bcdghjklmnprstvy'[(n >> 4 * index) % 16 + 1]
        || 'aeiou'[(n // index) % 5 + 1]), '');
CREATE MACRO get_petitioner(n) AS
    make_word(draw(n, 'given', 3000)) || ' ' || make_word(draw(n, 'surname', 400000));
CREATE MACRO get_respondent(n) AS CASE
    WHEN n % 3 = 0 THEN make_word(draw(n, 'respondent', 400000))
    ELSE ['State of Punjab', 'Union of India', 'State of Kerala'][draw(n, 'state', 3) + 1] END;
CREATE MACRO get_year(n) AS 1950 + n * 35 // getvariable('judgment_count');
CREATE MACRO get_date(n) AS (make_date(get_year(n), 1, 1) + draw(n, 'day', 365)::INTEGER)::VARCHAR;
CREATE MACRO get_citations(n) AS [
    printf('(%d) %d SCC %d', get_year(n), n % 29 + 1, n % 99991),
    printf('AIR %d SC %d', get_year(n), n % 99991)
];
"""
CITED_QUERY = """
CREATE OR REPLACE TABLE cited AS
WITH drawn AS (
    SELECT n, slot, draw(n || ' ' || slot, 'form', 20) AS form,
        floor(n * pow(draw(n || ' ' || slot, 'cited', 1000000) / 1e6, 3))::BIGINT AS target
    FROM numbers, range($slot_count) AS slots(slot)
), decisions AS (
    SELECT target, get_petitioner(target) || ' v. ' || get_respondent(target) AS name,
        get_citations(target) AS both_citations
    FROM (SELECT DISTINCT target FROM drawn)
)
SELECT n::VARCHAR AS id, slot, slot * 300 AS sentence_start,
    CASE WHEN form = 0 THEN NULL WHEN form % 5 = 1 THEN name || ' & Ors.'
        WHEN form = 2 THEN replace(name, 'a ', 'ah ') ELSE name END AS name,
    CASE WHEN form > 15 THEN [] WHEN form > 11 THEN both_citations
        WHEN form > 8 THEN both_citations[2:] ELSE both_citations[:1] END AS citations,
    coalesce(citations[1], name) AS key, sentence_start + 16 AS start, start + 60 AS "end",
    'The decision in ' || rpad(concat_ws(', ', name, citations[1]), 60, ' ') || CASE slot
        WHEN 0 THEN ' is clearly distinguishable on the facts of the present case.'
        WHEN 1 THEN ' squarely applies to the facts of the present case.'
        ELSE ' concerned a tenant who had deposited the rent before the first hearing.' END AS text
FROM drawn JOIN decisions USING (target) ORDER BY n, slot
"""
TABLE_QUERIES = {
    "documents": "SELECT n::VARCHAR AS id, '{}' AS metadata FROM numbers",
    "cases": """
        SELECT n::VARCHAR AS id, 'Supreme Court of India' AS court, get_date(n) AS date,
            [get_petitioner(n)] AS petitioners, [get_respondent(n)] AS respondents,
            CASE WHEN n % 8 = 0 THEN get_citations(n) ELSE [] END AS citations,
            [printf('Appeal No. %d of %d', n % 99991, get_year(n))] AS case_numbers,
            list_transform(['first', 'second'], lambda seat:
                'A. ' || make_word(get_year(n) // 10 * 200 + draw(n, seat, 200))) AS bench,
            get_date(n // 2) AS appeal_from_date, court AS appeal_from_court,
            printf('Appeal No. %d of %d', (n // 2) % 99991, get_year(n // 2))
                AS appeal_from_case_number
        FROM numbers""",
    "precedents": """
        SELECT DISTINCT ON (id, key) id, key, name, citations, 1 AS mentions, start, "end"
        FROM cited""",
    "evidence": """
        SELECT id, 'precedent' AS fact, key AS value, 'ANALYSIS' AS role, start, "end"
        FROM cited""",
    "sentences": """
        SELECT id, slot AS sentence, sentence_start AS start,
            sentence_start + length(text) AS "end", text, 'ANALYSIS' AS role FROM cited""",
}


def generate_directory(path, judgment_count):
    (path / ".work").mkdir(parents=True)
    (path / "peshkar.json").write_text(json.dumps({"format": 2}))
    for table, schema in SCHEMAS.items():
        (path / table).mkdir()
        pq.write_table(schema.empty_table(), path / table / "empty.parquet")
    with duckdb.connect() as database:
        database.execute("SET VARIABLE judgment_count = ?", [judgment_count])
        database.execute(f"SET enable_progress_bar = false; {MACROS}")
        for first in range(0, judgment_count, JUDGMENTS_PER_PART):
            last = min(first + JUDGMENTS_PER_PART, judgment_count)
            database.execute(
                "CREATE OR REPLACE TABLE numbers AS SELECT 2 * range AS n FROM range(?, ?)",
                [first, last],
            )
            database.execute(CITED_QUERY, {"slot_count": CITATIONS_PER_JUDGMENT})
            for table, query in TABLE_QUERIES.items():
                rows = f"FROM '{path / table}/empty.parquet' UNION ALL BY NAME ({query})"
                database.sql(rows).write_parquet(str(path / table / f"part-{first}.parquet"))


@click.command()
@click.argument("judgment_counts", nargs=-1, type=int)
def main(judgment_counts):
    for judgment_count in judgment_counts or (100_000, 1_000_000):
        with TemporaryDirectory() as scratch:
            generate_directory(path := Path(scratch, "results"), judgment_count)
            started_at = time.monotonic()
            process = subprocess.Popen([PESHKAR, "link", path])
            _, process.returncode, usage = os.wait4(process.pid, 0)
            print(
                f"{judgment_count:,} judgments: status {process.returncode}, "
                f"{time.monotonic() - started_at:.0f} s, "
                f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, {usage.ru_maxrss / 1e6:.2f} GB"
            )


if __name__ == "__main__":
    main()

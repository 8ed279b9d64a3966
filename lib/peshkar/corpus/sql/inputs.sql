-- Copy what linking needs out of the output directory's tables.

CREATE TABLE judgments AS
SELECT
    id,
    coalesce(court, metadata ->> 'court') AS court,
    TRY_CAST(coalesce(date, metadata ->> 'decision_date') AS DATE) AS date,
    petitioners[1] || ' v. ' || respondents[1] AS name,
    list_sort(list_distinct(coalesce(citations, []) || [cases.neutral_citation])) AS citations,
    list_distinct(list_transform(case_numbers, lambda number: make_case_number_key(number)))
        AS case_numbers,
    bench,
    appeal_from_court,
    TRY_CAST(appeal_from_date AS DATE) AS appeal_from_date,
    make_case_number_key(appeal_from_case_number) AS appeal_from_case_number
FROM cases JOIN documents USING (id);

-- A sentence has at most 2,000 characters, so it starts in its mention's bucket or the one before.
CREATE MACRO get_bucket(character_offset) AS character_offset // 2048;

-- Each mention of a precedent, with the text of its sentence before and after it.
CREATE VIEW mention_contexts AS
WITH bucketed AS (
    SELECT id, value AS key, role, start, "end", get_bucket(start) - step AS bucket
    FROM evidence, (VALUES (0), (1)) AS steps(step)
    WHERE fact = 'precedent'
), located AS (
    SELECT
        bucketed.*, sentence, text,
        -- A sentence's text excludes the boilerplate inside its span.
        bucketed.start - sentences.start - coalesce(list_sum(list_transform(
            list_filter(omitted, lambda span: span."end" <= bucketed.start),
            lambda span: span."end" - span.start
        )), 0)::BIGINT AS text_offset
    FROM sentences JOIN bucketed
        ON sentences.id = bucketed.id AND get_bucket(sentences.start) = bucket
        AND bucketed.start >= sentences.start AND bucketed.start < sentences."end"
)
SELECT
    id, key, role, start, "end", sentence,
    text[greatest(text_offset - 399, 1):text_offset] AS text_before,
    text[text_offset + "end" - start + 1:text_offset + "end" - start + 400] AS text_after
FROM located;

-- The variables are the patterns of treatment.py.

CREATE MACRO normalise_text(text) AS lower(regexp_replace(text, '\s+', ' ', 'g'));
CREATE MACRO has_pattern(text, pattern_name) AS regexp_matches(text, getvariable(pattern_name));
CREATE MACRO get_predicate(text) AS regexp_extract(text, getvariable('from_first_verb'));
CREATE MACRO has_cue_before(text, pattern_name) AS has_pattern(text, pattern_name)
    AND NOT has_pattern(regexp_replace(text, getvariable(pattern_name), ''), 'verb');

CREATE MACRO classify_context(text_before, text_after) AS CASE
    WHEN has_pattern(text_before, 'reported_speech') THEN NULL
    WHEN (
        has_pattern(get_predicate(text_after), 'overruled_after')
            AND NOT has_pattern(regexp_replace(text_after, getvariable('from_first_verb'), ''), 'relative_clause')
        OR has_cue_before(text_before, 'overruled_before')
    ) AND NOT has_pattern(text_before || text_after[:80], 'overruling_exception') THEN 'overruled'
    WHEN has_cue_before(text_before, 'followed_before')
        AND NOT has_pattern(text_after, 'other_subject')
        AND NOT has_pattern(regexp_extract(text_before, getvariable('followed_before')), 'other_court')
        THEN 'followed'
    WHEN has_pattern(get_predicate(text_after), 'distinguished_after')
        OR has_cue_before(text_before, 'distinguished_before') THEN 'distinguished'
    WHEN has_pattern(get_predicate(text_after), 'followed_after') THEN 'followed'
END;

CREATE TABLE mentions AS
SELECT
    id, key, role, start, "end", sentence,
    CASE WHEN has_pattern(text_before || text_after, 'any_cue')
        THEN classify_context(normalise_text(text_before), normalise_text(text_after))
    END AS cue,
    CASE WHEN starts_with(role, 'ARG_') OR has_pattern(lower(text_before), 'counsel')
        THEN has_pattern(lower(text_before || text_after), 'counsel')
            OR NOT has_pattern(normalise_text(text_before), 'reported_speech')
        ELSE false
    END AS is_argument,
    -- 'decided on 30.03.2012' or '(2012)' after a name without a citation.
    TRY_CAST(regexp_extract(
        text_after,
        '(?i)^[^;]{0,70}?(?:decided\s+on|dated|dt\.)[^;]{0,22}?\b((?:19|20)\d\d)\b|^[\s,]*[(\[]((?:19|20)\d\d)[)\]]',
        ['decided', 'bracketed']
    ) AS STRUCT(decided SMALLINT, bracketed SMALLINT)) AS years,
    regexp_extract(text_before[-120:], '(?:[A-Z][a-z]+ (?:and )?){1,2}High Court|Supreme Court') AS court
FROM mention_contexts;

-- 'Counsel relies on A v. B. That decision is distinguishable.'
CREATE TABLE back_references AS
SELECT
    id, sentence - 1 AS sentence, role, start, "end",
    classify_context('', regexp_replace(normalise_text(text), getvariable('back_reference'), ''))
        AS cue
FROM sentences
WHERE regexp_matches(text[:90], '(?i)(?:that|this|these|those|said|above)\s+(?:dec|jud|cas|rul|aut|pre)')
    AND has_pattern(normalise_text(text[:90]), 'back_reference') AND cue IN ('distinguished', 'followed');

-- A quoted passage or a dissent is not the voice of this court.
CREATE TABLE other_voices AS
SELECT id, list({start: start, "end": "end"}) AS spans FROM (
    SELECT id, start, "end" FROM quotations
    UNION ALL SELECT id, start, "end" FROM opinions WHERE kind = 'dissenting'
) GROUP BY id;

CREATE VIEW treated_mentions AS
SELECT
    id, key, mentions.start, mentions."end", years, court,
    CASE
        WHEN length(list_filter(spans, lambda span:
            mentions.start >= span.start AND mentions.start < span."end")) > 0 THEN 'mentioned'
        -- 'The reliance of counsel on A v. B is misplaced' is the court's reply to an argument.
        WHEN mentions.cue = 'distinguished' AND mentions.role NOT IN ('FAC', 'RLC')
            AND NOT starts_with(mentions.role, 'ARG_') THEN 'distinguished'
        WHEN back_references.cue IS NOT NULL AND NOT starts_with(back_references.role, 'ARG_')
            AND back_references.role NOT IN ('FAC', 'RLC') THEN back_references.cue
        WHEN is_argument THEN 'argued'
        WHEN mentions.role IN ('FAC', 'RLC', 'PREAMBLE', 'NONE') THEN 'mentioned'
        ELSE coalesce(mentions.cue, 'mentioned')
    END AS treatment
FROM mentions LEFT JOIN back_references USING (id, sentence) LEFT JOIN other_voices USING (id);

-- Precedence of the treatments among the mentions of one authority. 'argued' needs all of them.
CREATE MACRO rank_treatment(treatment) AS
    list_position(['overruled', 'distinguished', 'followed', 'mentioned', 'argued'], treatment);

-- One row for each row of `precedents`. `packed` has the rank and the span of its decisive mention
-- in one integer, whose minimum selects the first mention of the best rank.
CREATE TABLE cited AS
WITH decisive AS (
    SELECT
        id, key, count(*) AS mentions,
        min((rank_treatment(treatment)::BIGINT << 56) + (start << 28) + "end") AS packed,
        min(coalesce(years.decided, years.bracketed)) AS stated_year,
        min(nullif(court, '')) AS stated_court
    FROM treated_mentions GROUP BY id, key
)
SELECT
    id, key, name, citations, stated_year, stated_court,
    coalesce(decisive.mentions, precedents.mentions) AS mentions,
    coalesce(packed, (rank_treatment('mentioned')::BIGINT << 56) + (start << 28) + "end") AS packed
FROM precedents LEFT JOIN decisive USING (id, key);

DROP TABLE mentions;

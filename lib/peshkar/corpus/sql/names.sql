-- A form is one way in which a decision is named: by a citing judgment, or in its own heading.
-- Identifiers are assigned in sorted order, so that no result depends on the order of the inputs.

CREATE TABLE forms AS
SELECT row_number() OVER (ORDER BY name, citations)::INTEGER AS form_id, *
FROM (
    SELECT name, citations, sum(support)::INTEGER AS support
    FROM (
        SELECT name, citations, 2 AS support FROM cited
        -- A judgment's own heading outweighs one citing judgment, but not two.
        UNION ALL SELECT name, citations, 3 FROM judgments
    ) GROUP BY name, citations
);

CREATE TABLE spellings AS
SELECT name, make_name_key(
    split_party(split_part(name, ' v. ', 1)), split_party(split_part(name, ' v. ', 2))
) AS name_key
FROM (SELECT DISTINCT name FROM forms WHERE name IS NOT NULL);

CREATE TABLE names AS
SELECT
    row_number() OVER (ORDER BY name_key)::INTEGER AS name_id, name_key,
    regexp_extract_all(split_part(name_key, ' | ', 1), '\w+') AS first_words,
    regexp_extract_all(split_part(name_key, ' | ', 2), '\w+') AS second_words,
    first_words || second_words AS words,
    list_transform(first_words, lambda word: ascii(word)::UTINYINT) AS first_initials,
    list_transform(second_words, lambda word: ascii(word)::UTINYINT) AS second_initials,
    length(first_words) > 0 AND length(second_words) > 0 AS has_both_sides
FROM (SELECT DISTINCT name_key FROM spellings WHERE name_key <> ' | ');

CREATE TABLE form_names AS
SELECT form_id, name_id FROM forms JOIN spellings USING (name) JOIN names USING (name_key);

CREATE TABLE cited_forms AS
SELECT id, key, form_id, mentions, packed, stated_year, stated_court
FROM cited JOIN forms
    ON cited.name IS NOT DISTINCT FROM forms.name AND cited.citations = forms.citations;

CREATE TABLE judgment_forms AS
SELECT id, court, date, form_id, name_id, length(forms.citations) AS citation_count
FROM judgments JOIN forms
    ON judgments.name IS NOT DISTINCT FROM forms.name AND judgments.citations = forms.citations
LEFT JOIN form_names USING (form_id);

DROP TABLE cited;
DROP TABLE spellings;

CREATE TABLE printed_citations AS
SELECT form_id, name_id, support, make_citation_key(citation) AS citation_key, citation
FROM (SELECT form_id, support, unnest(citations) AS citation FROM forms)
LEFT JOIN form_names USING (form_id);

-- A citation belongs to the name that is printed with it most often.
CREATE TABLE citation_nodes AS
SELECT
    row_number() OVER (ORDER BY citation_key)::INTEGER AS citation_id, *,
    get_series(citation_key) AS series, get_citation_year(citation) AS year
FROM (
    SELECT
        citation_key, min(citation) AS citation, sum(support)::INTEGER AS support,
        arg_max(name_id, (support::BIGINT << 32) - name_id) AS name_id
    FROM (
        SELECT citation_key, name_id, min(citation) AS citation, sum(support) AS support
        FROM printed_citations GROUP BY citation_key, name_id
    ) GROUP BY citation_key
);

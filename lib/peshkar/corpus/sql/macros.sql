-- Case names. A parsed name is the list of significant words of each side.

-- 'Smt. A.K. Dhote & Ors.' gives ['ak', 'dhote'].
CREATE MACRO split_party(party) AS list_filter(
    regexp_extract_all(
        regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(
            lower(strip_accents(party)),
            '\b(?:through|thr\.|rep\. by|represented by|alias|and (?:others|another|ors|anr)|(?:civil|criminal) appeal|writ petition|w\.?p|slp)\b.*|@.*', ''),
            '\bm/s\b|[''’]s\b|\bl\.? ?rs\b|\((?:d|p|i|dead|retd\.?)\)|\bco-? ?op\w*', ' ', 'g'),
            '\b([a-z])\. ?([a-z])\. ?([a-z])\b', '\1\2\3', 'g'),
            '\b([a-z])\. ?([a-z])\b', '\1\2', 'g'),
            '\buoi\b', 'union india', 'g'),
        '[a-z]+'
    ),
    lambda word: word NOT IN (
        'the', 'of', 'and', 'for', 'in', 're', 'by', 'ors', 'anr', 'others', 'another', 'etc',
        'ltd', 'limited', 'pvt', 'private', 'co', 'company', 'dead', 'case', 'supra', 'messrs',
        'mr', 'mrs', 'ms', 'miss', 'dr', 'shri', 'sri', 'sh', 'smt', 'km', 'justice', 'retd'
    )
);

CREATE MACRO make_name_key(first_words, second_words) AS
    array_to_string(first_words, ' ') || ' | ' || array_to_string(second_words, ' ');

-- Words that many unrelated cases share.
CREATE MACRO is_common_word(word) AS length(word) < 3 OR word IN (
    'state', 'union', 'india', 'indian', 'government', 'govt', 'commissioner', 'income', 'tax',
    'pradesh', 'singh', 'kumar', 'ram', 'lal', 'devi', 'prasad', 'sharma', 'chand', 'mohd',
    'corporation', 'bank', 'board', 'central', 'national', 'delhi', 'nct', 'officer', 'public',
    'punjab', 'haryana', 'bihar', 'maharashtra', 'gujarat', 'rajasthan', 'kerala', 'karnataka',
    'uttar', 'madhya', 'andhra', 'west', 'bengal', 'tamil', 'nadu', 'orissa', 'bombay', 'madras'
);

-- The same word, a truncation such as 'corp', or another transliteration: 'govind', 'gobind'.
CREATE MACRO is_same_word(word, other) AS CASE
    WHEN translate(word, 'bwj', 'vvz') = translate(other, 'bwj', 'vvz') THEN true
    WHEN left(word, 1) <> left(other, 1) OR least(length(word), length(other)) < 3 THEN false
    WHEN starts_with(word, other) OR starts_with(other, word) THEN
        least(length(word), length(other)) > 3 OR greatest(length(word), length(other)) > 6
    ELSE least(length(word), length(other)) > 4 AND jaro_winkler_similarity(word, other) >= 0.915
END;

CREATE MACRO get_initials(words) AS
    array_to_string(list_transform(words, lambda word: left(word, 1)), '');

-- A word also matches as initials: 'up' matches ['state', 'uttar', 'pradesh'].
CREATE MACRO count_matches(words, others) AS length(list_filter(words, lambda word:
    list_contains(others, word)
    OR contains(get_initials(others), word)
    OR list_bool_or(list_transform(others, lambda other: is_same_word(word, other)))
));

-- One side contains the other, but for one word in four.
CREATE MACRO is_same_party(words, others) AS CASE
    WHEN words = others THEN true
    WHEN length(words) = 0 OR length(others) = 0 THEN false
    ELSE count_matches(words, others) >= 0.75 * length(words)
        OR count_matches(others, words) >= 0.75 * length(others)
END;

CREATE MACRO drop_common_words(words) AS list_filter(words, lambda word: NOT is_common_word(word));

CREATE MACRO share_rare_word(words, others) AS
    count_matches(drop_common_words(words), drop_common_words(others)) > 0;

-- Whether two names could be misspellings or abbreviations of one another. This is the test for
-- names that already share a citation, so it is lenient.
CREATE MACRO are_names_compatible(words, others) AS CASE
    WHEN words IS NULL OR others IS NULL OR words = others THEN true
    WHEN share_rare_word(words, others) THEN true
    WHEN length(drop_common_words(words)) = 0 OR length(drop_common_words(others)) = 0 THEN
        is_same_party(words, others)
    ELSE count_matches(drop_common_words(words), others) > 0
        OR count_matches(drop_common_words(others), words) > 0
END;

-- Citations, in the normal forms of the record.

-- The series is the citation without its numbers: '() SCC' for '(2011) 19 SCC 904'.
CREATE MACRO get_series(citation) AS regexp_replace(citation, '\d+', '', 'g');

-- The year comes first, except in 'MANU/SC/1999/2010'. '226 ITR 1999' has none.
CREATE MACRO get_citation_year(citation) AS TRY_CAST(CASE
    WHEN starts_with(citation, 'MANU') THEN right(citation, 4)
    ELSE regexp_extract(citation, '\b((?:18|19|20)\d\d)[^\d]', 1)
END AS SMALLINT);

CREATE MACRO is_equal_or_unknown(value, other) AS coalesce(value = other, true);

-- 'W.P.(C) No. 0123 of 2012' gives '123/2012'.
CREATE MACRO make_case_number_key(case_number) AS nullif(
    array_to_string(regexp_extract_all(case_number, '[1-9]\d*'), '/'), ''
);

-- '(2009) 120 TTJ 216' and '120 TTJ 216' are one citation, as are '2023:DHC:12' and its '-DB' form.
CREATE MACRO make_citation_key(citation) AS regexp_replace(
    regexp_replace(citation, getvariable('continuous_citation'), '\1'), '-[DF]B$', ''
);

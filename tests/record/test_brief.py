from tests.record.markup import parse_markup


def get_brief_texts(*lines, **options):
    return [excerpt.text for excerpt in parse_markup(*lines, **options).record.brief]


def test_brief_prefers_sentence_whose_phrases_recur():
    central = "A dealer must have notice before the licence is cancelled."
    assert get_brief_texts(
        "FAC He says that a dealer must have notice before the licence is cancelled.",
        f"ANALYSIS {central}",
        "ANALYSIS Both counsel took us through many old books on one afternoon.",
        brief=1,
    ) == [central]


def test_brief_has_repeated_sentence_once():
    sentence = "A dealer must have notice of the charge."
    assert get_brief_texts(*[f"ANALYSIS {sentence}"] * 3) == [sentence]


def test_brief_keeps_quoted_issue_and_omits_partly_quoted_reasoning():
    issue = "The question is: “Whether a dealer must have notice of the charge?”"
    reasoning = "RATIO That court said that “the bonus was never payable to the workmen”."
    assert get_brief_texts(f"ISSUE {issue}", reasoning) == [issue]

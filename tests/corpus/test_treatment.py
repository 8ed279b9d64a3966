import pytest

from peshkar.annotations import Role
from tests.corpus.builders import Reference, link_documents, make_judgment

CASES = [
    ("Following the decision in {}, we allow the appeal.", "followed"),
    ("We are bound by the ratio of {}.", "followed"),
    ("The issue is squarely covered by {}.", "followed"),
    ("The judgment in {} squarely applies to the facts here.", "followed"),
    ("The High Court, following the decision in {}, dismissed the suit.", "mentioned"),
    ("We may refer to the following observations in {}.", "mentioned"),
    ("Relying upon the decision in {}, the High Court allowed the claim.", "mentioned"),
    ("The plea that {} would not apply is misconceived.", "mentioned"),
    ("The decision in {} is clearly distinguishable.", "distinguished"),
    ("The reliance of learned counsel on {} is misplaced.", "distinguished"),
    ("The decision in {} does not help the appellant.", "distinguished"),
    ("Counsel relied on {}.|That decision has no application here.", "distinguished"),
    ("The decision in {} is not distinguishable.", "mentioned"),
    ("In {} it was held that Section 5 has no application.", "mentioned"),
    ("The decision in {} is hereby overruled.", "overruled"),
    ("We accordingly overrule the decision in {}.", "overruled"),
    ("{} does not lay down good law and is overruled.", "overruled"),
    ("The decision in {} was overruled by a larger Bench.", "mentioned"),
    ("The decision in {} is overruled by a larger Bench.", "mentioned"),
    ("That decision follows {} which today stands overruled.", "mentioned"),
    ("The decision in {} is not overruled.", "mentioned"),
    ("In view of {}, the objection is overruled.", "mentioned"),
    ("All decisions contrary to {} are overruled.", "mentioned"),
    ("Learned counsel relied on {}.", "argued"),
    ("Counsel submits that {} is distinguishable.", "argued"),
    ("It was urged that {} must be overruled.", "argued"),
    ("See also {}.", "mentioned"),
]
VOICE_CASES = [
    ({"voice": "dissent"}, "mentioned"),
    ({"voice": "quotation"}, "mentioned"),
    ({"role": Role.RLC}, "mentioned"),
    ({"role": Role.ARG_PETITIONER}, "argued"),
]


@pytest.fixture(scope="module")
def treatments(tmp_path_factory):
    name, overruling = "Velkar v. State of Goa", "The decision in {} is overruled."
    documents = [make_judgment(text, Reference(name, text=text)) for text, _ in CASES]
    documents += [
        make_judgment(str(fields), Reference(name, text=overruling, **fields))
        for fields, _ in VOICE_CASES
    ]
    tables = link_documents(tmp_path_factory.mktemp("results"), documents)
    return {row["id"]: row["treatment"] for row in tables["citations"]}


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_treatment_follows_words_around_mention(treatments, text, expected):
    assert treatments[text] == expected


@pytest.mark.parametrize(("fields", "expected"), VOICE_CASES)
def test_overruling_in_another_voice_is_not_the_courts(treatments, fields, expected):
    assert treatments[str(fields)] == expected

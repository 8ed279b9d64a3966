import pytest

from tests.record.markup import parse_markup

TITLE = (
    "PREAMBLE {PETITIONER:Ramesh Chand Velkar @ Pappu}\nVersus\n"
    "{RESPONDENT:M/s. Dhote Mills Pvt. Ltd.}\nCORAM: JUSTICE {JUDGE:Lata Oberai}\n"
    "For the Appellant: Mr. {LAWYER:Devansh K. Oberai}"
)


def resolve_body_mentions(*mentions):
    """Return the name and capacity of the person to whom each of `mentions` resolves."""
    document = parse_markup(TITLE, *(f"FAC We heard {{{mention}}} today." for mention in mentions))
    person_by_start = {
        span.start: person for person in document.record.people for span in person.mentions
    }
    people = [person_by_start[entity.start] for entity in document.entities[4:]]
    return [(person.name, person.capacity) for person in people]


@pytest.mark.parametrize(
    ("mention", "name", "capacity"),
    [
        ("OTHER_PERSON:Mr. Oberai", "Devansh K. Oberai", "lawyer"),
        ("OTHER_PERSON:Shri D.K. Oberai", "Devansh K. Oberai", "lawyer"),
        ("JUDGE:Oberai", "Lata Oberai", "judge"),
        ("OTHER_PERSON:Pappu", "Ramesh Chand Velkar @ Pappu", "petitioner"),
        ("OTHER_PERSON:RAMESH CHAND", "Ramesh Chand Velkar @ Pappu", "petitioner"),
        ("OTHER_PERSON:R.C. Velkar alias Pappu", "Ramesh Chand Velkar @ Pappu", "petitioner"),
        ("ORG:Dhote Mills Limited", "Dhote Mills Pvt. Ltd.", "respondent"),
        ("OTHER_PERSON:S. Velkar", "S. Velkar", "unknown"),
        ("WITNESS:Suresh Velkar", "Suresh Velkar", "witness"),
    ],
)
def test_body_mention_resolves_to_only_compatible_person(mention, name, capacity):
    assert resolve_body_mentions(mention) == [(name, capacity)]


def test_surname_shared_by_two_people_resolves_to_neither():
    assert resolve_body_mentions("OTHER_PERSON:Velkar", "WITNESS:Suresh Velkar") == [
        ("Velkar", "unknown"),
        ("Suresh Velkar", "witness"),
    ]


def test_people_from_cause_title_have_aliases_and_organisation_flag():
    first, second = parse_markup(TITLE).record.people[:2]
    assert (first.aliases, first.organisation, second.organisation) == (("Pappu",), False, True)


def test_people_exclude_party_to_cited_case():
    record = parse_markup(
        "ANALYSIS It was held in {OTHER_PERSON:Gopal Dass} (supra) that it is so."
    ).record
    assert record.people == ()

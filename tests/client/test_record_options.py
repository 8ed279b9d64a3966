import pytest

from peshkar.record import load_statutes
from tests.support.judgments import generate_judgment

RENT_ACT = "Deccan Rent Control Act, 1961"


@pytest.mark.parametrize("character_count", [3_000, 40_000], ids=["one_chunk", "several_chunks"])
@pytest.mark.parametrize("roles", [True, False])
def test_client_and_annotator_apply_statutes_and_brief_identically(
    client, annotator, tmp_path, character_count, roles
):
    path = tmp_path / "acts.csv"
    path.write_text(f'fullforms,shortforms\n"{RENT_ACT}",DRCA\n')
    text = generate_judgment(character_count) + "\n\nSee Section 4 DRCA."
    options = {"statutes": load_statutes(path), "brief": 3, "roles": roles}
    record = client.annotate(text, **options).record
    assert RENT_ACT in [statute.name for statute in record.statutes]
    assert len(record.brief) == (3 if roles else 0)
    assert record == annotator.annotate(text, **options).record

import pytest

from peshkar.record import build_record


@pytest.fixture(scope="session", params=["with_model", "text_only"])
def record_builder(request, annotator):
    """Run a test with and without model annotations, for rules that must not depend on them."""

    def build_test_record(text, **options):
        uses_model = request.param == "with_model"
        sentences = annotator.annotate(text, record=False).sentences if uses_model else ()
        return build_record(text, sentences, **options)

    return build_test_record


@pytest.fixture(scope="session")
def build_model_record(annotator):
    def build_test_record(text, **options):
        return build_record(text, annotator.annotate(text, record=False).sentences, **options)

    return build_test_record

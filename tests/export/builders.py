"""Export to a string, and build a document with HTML, formula and terminal injections."""

import dataclasses
import io

from peshkar.annotations.record import Fact
from peshkar.export import write_documents
from tests.record.markup import parse_markup

SCRIPT_INJECTION = "<script>window.broken=1</script><img src=x onerror=window.broken=1>"
CONTROL_CHARACTERS = "\x1b[2J\x07\x9b31m\u202e"


def export_to_string(documents, output_format, output=None):
    output = output or io.StringIO()
    write_documents(documents, output_format, output)
    return output.getvalue()


def make_injection_document():
    document = parse_markup(
        f"PREAMBLE {{PETITIONER:{SCRIPT_INJECTION}}}\nVersus\n"
        f"{{RESPONDENT:=cmd() {CONTROL_CHARACTERS}}}",
        "FAC =cmd() was typed by {OTHER_PERSON:+Rao} on {DATE:-1+2} at {GPE:@Goa}.",
        f'FAC \t=1+1 "is" two,\r\n{CONTROL_CHARACTERS} says \u2028 '
        f'{{PRECEDENT:"><b>A v. {SCRIPT_INJECTION}}}.',
        f"RPC The appeal is allowed {SCRIPT_INJECTION} {CONTROL_CHARACTERS}.",
    )
    return dataclasses.replace(document, id=f"=x{SCRIPT_INJECTION}{CONTROL_CHARACTERS}")


def replace_record(document, **fields):
    return dataclasses.replace(document, record=dataclasses.replace(document.record, **fields))


def make_long_document(paragraph_count=40, petitioner="Harbhajan Tandel"):
    """A PDF's result with three sentences in each paragraph, and four on each page.

    Roles change every five paragraphs, so a run of one role spans several pages.
    """
    roles, lines = ("FAC", "ANALYSIS", "ARG_PETITIONER", "RATIO"), []
    for number in range(1, paragraph_count):
        role, section = roles[number // 5 % 4], 302 if number % 3 else 304
        precedent = "{PRECEDENT:Nathu Velkar v. State of Goa, (2011) 19 SCC 904}"
        lines += [
            f"{role} {number}. We have read the record of this case with the care that it needs.",
            f"{role} The charge is under {{PROVISION:Section {section}}} {{STATUTE:IPC}}, and the "
            "witnesses, who were examined at length, did not depart from their statements.",
            f"{role} That was the view taken in {'a like case' if number % 7 else precedent}.",
        ]
    document = parse_markup(
        f"PREAMBLE {{PETITIONER:{petitioner}}} ... Appellant\nVersus\n"
        "{RESPONDENT:State of Haryana} ... Respondent",
        *lines,
        f"RPC {paragraph_count}. The appeal is allowed.",
    )
    sentences = tuple(
        dataclasses.replace(
            sentence, page=index // 4 + 1, paragraph=str((index + 2) // 3) if index else None
        )
        for index, sentence in enumerate(document.sentences)
    )
    case = dataclasses.replace(
        document.record.case,
        court=Fact("Supreme Court of India", 0, 0),
        neutral_citation=Fact("2024 INSC 9001", 0, 0),
        date=Fact("2024-03-14", 0, 0),
    )
    document = dataclasses.replace(document, sentences=sentences, id="/home/me/cases/long.pdf")
    return replace_record(document, case=case)

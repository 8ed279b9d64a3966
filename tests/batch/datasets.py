"""Write invented judgments in the layout of the open High Court and Supreme Court data sets."""

import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq

from tests.batch.directories import make_order, select_rows, write_tar
from tests.documents.builders import make_pdf

PARTITION = "year=2024/court=7_26/bench=dhcdb"
HIGH_COURT, SUPREME_COURT = "High Court of Delhi", "Supreme Court of India"


def get_name(number):
    return f"DLHC01{number:06}2024_1_2024-03-{number:02}"


def get_expected_metadata(number, court=HIGH_COURT):
    cnr = f"{'DLHC' if court == HIGH_COURT else 'ESCR'}01{number:06}2024"
    return {"cnr": cnr, "court": court, "decision_date": f"2024-03-{number:02}"}


def make_field(label, value):
    return f"<span style='color:#212F3D' > {label} :</span><font color='green'> {value}</font>"


def make_high_court_json(number):
    html = (
        "<button>CRL.A./1/2024 of ASHA VELKAR Vs STATE</button><br> Trial Court : Saket<br>"
        f"<strong class='caseDetailsTD' >{make_field('CNR', get_name(number)[:16])}"
        f"{make_field('| Date of registration', '01-01-2024')}"
        f"{make_field('| Decision Date', f'{number:02}-03-2024')}<br>"
        f"<span style='opacity: 0.5;'>Court : {HIGH_COURT}</span></strong>"
    )
    link = f"court/cnrorders/dhcdb/orders/{get_name(number)}.pdf"
    return json.dumps({"court_code": "7~26", "raw_html": html, "pdf_link": link})


def write_index(path, names):
    path.write_text(json.dumps({"file_count": len(names), "parts": [{"files": names}]}))


def write_high_court(root, numbers, archive_name="data.tar"):
    pdfs = {f"{get_name(number)}.pdf": make_pdf([[make_order(number)]]) for number in numbers}
    archive = write_tar(root / "data/tar" / PARTITION / archive_name, pdfs.items())
    write_index(archive.with_name("data.index.json"), [*pdfs])
    members = {f"{get_name(number)}.json": make_high_court_json(number) for number in numbers}
    path = write_tar(root / "metadata/tar" / PARTITION / "metadata.tar.gz", members.items(), "w:gz")
    write_index(path.with_name("metadata.index.json"), [*members])
    rows = [
        get_expected_metadata(number)
        | {"pdf_link": f"court/{get_name(number)}.pdf", "decision_date": date(2024, 3, number)}
        for number in numbers
    ]
    (directory := root / "metadata/parquet" / PARTITION).mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), directory / "metadata.parquet")
    return archive


def write_supreme_court(root, number):
    name, cnr = f"2024_3_{number}_99", get_expected_metadata(number, SUPREME_COURT)["cnr"]
    archive = root / "data/tar/year=2024/english/english.tar"
    write_tar(archive, [(f"{name}_EN.pdf", make_pdf([[make_order(number)]]))])
    write_index(archive.with_name("english.index.json"), [f"{name}_EN.pdf"])
    html = (
        f"<input type='hidden' id='cnr' value={cnr}><strong class='caseDetailsTD' >"
        f"{make_field('Decision Date', f'{number:02}-03-2024')}</strong>"
    )
    (directory := root / "metadata/json/year=2024").mkdir(parents=True)
    (directory / f"{name}.json").write_text(json.dumps({"raw_html": html, "path": name}))


def read_metadata(output_directory, table="documents"):
    values = (json.loads(text) for (text,) in select_rows(output_directory, table, "metadata"))
    return sorted(values, key=lambda metadata: metadata.get("decision_date", ""))

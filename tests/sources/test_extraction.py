"""The title and text of HTML, PDF, Word and source code."""

import io
import sys
import zipfile

import pytest

from tinysearch import InputError, MissingExtraError

OFFICE = "http://schemas.openxmlformats.org"


def pdf(*lines):
    shown = " T* ".join(f"({line}) Tj" for line in lines)
    content = f"BT /F 12 Tf 14 TL 50 700 Td {shown} ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        "<</Title(Boiler manual)>>",
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 6 0 R>>\n%%EOF"


def docx(body):
    kind = f"{OFFICE}/officeDocument/2006/relationships/officeDocument"
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "_rels/.rels",
            f'<Relationships xmlns="{OFFICE}/package/2006/relationships">'
            f'<Relationship Id="r" Type="{kind}" Target="word/document.xml"/></Relationships>',
        )
        archive.writestr(
            "word/document.xml",
            f'<w:document xmlns:w="{OFFICE}/wordprocessingml/2006/main"'
            f' xmlns:r="{OFFICE}/officeDocument/2006/relationships"><w:body>{body}</w:body></w:document>',
        )
    return saved.getvalue()


def content(file):
    [document] = file
    return document["title"], document["text"].split()


def test_html_gives_the_words_that_a_reader_sees(source):
    page = """<title>Tea &amp;\n jam</title><style>p {}</style><script>hidden()</script><!-- unseen -->
        <p>un<b>believ</b>able</p><p>H<sub>2</sub>O<br>caf&eacute;<table><tr><td>one<td>two</table>end"""
    assert content(source("a.html", page)) == (
        "Tea & jam",
        ["unbelievable", "H2O", "café", "one", "two", "end"],
    )


@pytest.mark.parametrize(("page", "title"), [("<h1>Kettles</h1>", "Kettles"), ("", "my page")])
def test_a_page_without_a_title_takes_its_heading_or_its_name(source, page, title):
    assert content(source("my_page.htm", page))[0] == title


def test_a_page_is_read_in_the_encoding_that_it_names(source):
    page = '<meta charset="windows-1251"><p>чай'.encode("cp1251")
    assert content(source("a.html", page))[1] == ["чай"]


@pytest.mark.parametrize(("name", "options"), [("setup_db.py", {}), ("Makefile", {"format": "text"})])
def test_a_source_files_title_is_its_name_and_not_its_first_comment(source, name, options):
    assert content(source(name, "# Copyright\nx = 1", **options))[0] == name


def test_a_pdf_gives_its_title_and_joins_broken_words(source):
    pytest.importorskip("pypdfium2")
    file = source("a.pdf", pdf("Check the venti-", "lation", "yearly"))
    assert content(file) == ("Boiler manual", ["Check", "the", "ventilation", "yearly"])
    scan = source("scan.pdf", pdf())
    assert content(scan)[1] == [] and "no text" in scan.notes[0]


def test_word_gives_its_paragraphs_and_tables(source):
    pytest.importorskip("docx2python")
    paragraph = "<w:p><w:r><w:t>ket</w:t></w:r><w:r><w:t>tle</w:t></w:r></w:p>"
    table = "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    assert content(source("my_list.docx", docx(paragraph + table))) == ("my list", ["kettle", "cell"])


def test_a_word_file_that_unpacks_past_the_limit_is_refused(source, monkeypatch):
    pytest.importorskip("docx2python")
    monkeypatch.setattr("tinysearch.limits.DOCUMENT_BYTES", 1 << 20)
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        list(source("a.docx", docx("<w:p/>" * 200_000)))


@pytest.mark.parametrize(("name", "package"), [("a.pdf", "pypdfium2"), ("a.docx", "docx2python")])
def test_a_damaged_file_and_a_missing_extra_are_named(source, monkeypatch, name, package):
    pytest.importorskip(package)
    with pytest.raises(InputError, match=f"{name}: cannot extract"):
        list(source(name, "nonsense"))
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(MissingExtraError, match='"documents" extra'):
        list(source(name, "nonsense"))

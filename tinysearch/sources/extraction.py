"""The title and text of a file that is one document. Libraries read HTML, PDF and Word."""

import io
import re
import threading
from collections.abc import Iterable

from tinysearch import limits
from tinysearch.errors import missing_extra
from tinysearch.sources.batch import Unreadable
from tinysearch.sources.stream import UNDECODED, Stream

EXTRA = {"pdf": "pypdfium2", "docx": "docx2python"}  # The packages of the "documents" extra.
OPENING = 8000  # The characters in which to look for a title, or for the NUL that marks a binary file.
FRONT_MATTER = re.compile(r"---\n(.*?\n)---\n", re.DOTALL)
FRONT_TITLE = re.compile(r"^title: *(\S.*)", re.MULTILINE)
HEADING = re.compile(r"#{1,6} +(\S.*)|(?:={3,} *\n *)?(\S.*)\n={3,} *$", re.MULTILINE)
# All other elements part words; these may lie inside one, as in H<sub>2</sub>O.
INLINE = "a,abbr,b,big,code,del,em,font,i,ins,kbd,mark,s,small,span,strong,sub,sup,tt,u,var,wbr"
WORD_MARKUP = re.compile(r'<a href="[^"]*">|</a>|----(?:media/|Image alt text|footnote|endnote).*?----')
_pdfium = threading.Lock()  # It is not thread-safe.


class Binary(Unreadable):
    """A file that is named like text is none."""

    def __init__(self) -> None:
        super().__init__("this is a binary file, or UTF-16 with no byte-order mark. Check --encoding.")


def extract(chunks: Iterable[bytes], format: str, encoding: str) -> tuple[str | None, str]:
    """The title that the file gives itself, if any, and its text."""
    if format == "text":
        stream = Stream(chunks, encoding)
        if "\0" in stream.pending[:OPENING]:
            raise Binary
        text = stream.text(whole=True)
        text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        return _heading(text[:OPENING]), text
    data = io.BytesIO()
    for chunk in chunks:
        if data.write(chunk) and data.tell() > limits.DOCUMENT_BYTES:
            raise Unreadable(f"the file is over the limit of {limits.DOCUMENT_BYTES >> 20} MB. Split it.")
    if format == "html":
        return _html(data.getvalue(), encoding)
    try:
        return _pdf(data) if format == "pdf" else _word(data)
    except ImportError:
        raise missing_extra("Reading PDF and Word", "documents", " ".join(EXTRA.values())) from None
    except Exception as error:  # Neither library limits what a damaged file makes it raise.
        raise Unreadable(
            f"cannot extract its text ({error}). Check that it opens, with no password."
        ) from None


def _heading(text: str) -> str | None:
    """The title in Markdown's front matter, or else the heading that the text opens with."""
    if front := FRONT_MATTER.match(text):
        if title := FRONT_TITLE.search(front[1]):
            return title[1].strip(" \"'")
        text = text[front.end() :]
    heading = HEADING.match(text.lstrip())
    return (heading[1] or heading[2]).strip() if heading else None


def _html(data: bytes, encoding: str) -> tuple[str | None, str]:
    """A page names its own encoding, unless the user names another."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(
        data if encoding == "utf-8" else Stream([data], encoding).text(True), encoding=True
    )
    if b"\0" in page.raw_html[:OPENING]:
        raise Binary
    title = page.css_first("head > title") or page.css_first("h1")
    name = " ".join(title.text().split()) if title else None
    page.strip_tags(["head", "script", "style", "template", "noscript"])
    for element in page.css(f"body :not({INLINE})"):
        element.insert_before("\n")
        element.insert_after("\n")
    text = "\n".join(filter(None, (" ".join(line.split()) for line in page.text().splitlines())))
    if "\ufffd" in text and not re.search(rb"\xef\xbf\xbd|&#(?i:xfffd|65533)", data):
        raise Unreadable(UNDECODED)
    return name, text


def _pdf(data: io.BytesIO) -> tuple[str | None, str]:
    import pypdfium2

    with _pdfium, pypdfium2.PdfDocument(data.getvalue()) as pdf:
        text = "\n\n".join(page.get_textpage().get_text_range() for page in pdf)
        # PDFium marks the hyphen of a word that was broken at a line's end.
        return pdf.get_metadata_value("Title"), re.sub("[\x02\ufffe\r]", "", text)


def _word(data: io.BytesIO) -> tuple[str | None, str]:
    import zipfile

    from docx2python import docx2python

    if sum(part.file_size for part in zipfile.ZipFile(data).infolist()) > limits.DOCUMENT_BYTES:
        raise ValueError(f"it unpacks to over {limits.DOCUMENT_BYTES >> 20} MB")
    with docx2python(data, duplicate_merged_cells=False) as document:
        has_properties = document.docx_reader.files_of_type("core-properties")
        return document.core_properties.get("title") if has_properties else None, WORD_MARKUP.sub(
            "", document.text
        )

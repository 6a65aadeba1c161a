"""CSV and TSV, as people save them."""

import csv
import io
import json
import pickle
import random
from datetime import date

import pytest

from tinysearch import InputError, Keyword
from tinysearch.sources import Options, read
from tinysearch.sources.delimited import _split_at_once, _split_one_by_one, split_rows

HEADER = "id,title,price,added"
ROWS = ['007,"Red kettle, ""café"" size",19.99,2024-01-02', "a2,Blue pot,1234.5,2024-03-25"]
CLEAN = "\n".join([HEADER, *ROWS, ""])
DOCUMENTS = [
    {"id": "007", "title": 'Red kettle, "café" size', "price": 19.99, "added": date(2024, 1, 2)},
    {"id": "a2", "title": "Blue pot", "price": 1234.5, "added": date(2024, 3, 25)},
]


def rewritten(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "semicolons": rewritten(delimiter=";"),
    "decimal commas": rewritten(delimiter=";").replace("19.99", "19,99").replace("1234.5", "1.234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "tabs": rewritten(delimiter="\t"),
    "bars": rewritten(delimiter="|"),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "Excel's hint": "sep=;\n" + rewritten(delimiter=";"),
    "blank rows": f"\n\n{HEADER}\n\n{ROWS[0]}\n   \n,,,\n{ROWS[1]}\n\n,,,\n",
    "title": f"Price list,,,\n,,,\n{CLEAN}",
    "title over semicolons": "Prices, 2024\n" + rewritten(delimiter=";"),
    "export details": f"# Exported: 2024-04-01\nSource,shop\n{CLEAN}",
    "group names": f"Product,,Sales,When\n{CLEAN}",
    "capitals and spaces": CLEAN.replace(HEADER, " ID , Title,PRICE ,Added"),
    "spaces after commas": f'{HEADER}\n007, "Red kettle, ""café"" size" , 19.99, 2024-01-02\n{ROWS[1]}',
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter on rows alone": f"{HEADER}\n{ROWS[0]},\n{ROWS[1]},\n",
    "files joined": f"{HEADER}\n{ROWS[0]}\n{HEADER}\n{ROWS[1]}\n",
    "day first": CLEAN.replace("2024-01-02", "02/01/2024").replace("2024-03-25", "25/03/2024"),
    "month first": CLEAN.replace("2024-01-02", "1/2/2024").replace("2024-03-25", "3/25/2024"),
    "month names": CLEAN.replace("2024-01-02", "2 Jan 2024").replace("2024-03-25", "25 Mar 2024"),
    "exponents": CLEAN.replace("19.99", "1.999E+01"),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(source, text):
    assert list(source("shop.csv", text)) == DOCUMENTS


@pytest.mark.parametrize("delimiter", ",;\t")
def test_cells_equal_the_csv_modules_wherever_the_file_is_cut(source, chunking, delimiter):
    rng = random.Random(1)
    letters = ['"', ",", ";", "\n", "\r\n", "\\", "\0", "é", "茶", " ", "x" * 31, "y"]
    rows = [
        [f"k{n}", *(f"<{''.join(rng.choices(letters, k=rng.randrange(9)))}>" for _ in "ab")]
        for n in range(300)
    ]
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter).writerows([["id", "a", "b"], *rows])
    reader = csv.reader(io.StringIO(text.getvalue(), newline=""), delimiter=delimiter)
    starts = [reader.line_num + 1 for _ in reader][:-1]
    batches = list(source("t.csv", text.getvalue(), delimiter=delimiter).batches())
    assert [list(doc.values()) for batch in batches for doc in batch.documents] == rows
    assert [line for batch in batches for line in batch.lines] == starts


def test_the_quick_split_agrees_with_the_careful_one():
    rng, agreed = random.Random(3), 0
    for _ in range(3000):
        mark = rng.choice(",\t")
        cells = [
            "a",
            "",
            " b ",
            '"c"',
            '" d"',
            ' "e"',
            f'"f{mark}g"',
            '"h\ni"',
            '"j',
            'k"',
            '"l""m"',
            '"n" o',
        ]
        text = "".join(mark.join(rng.choices(cells, k=2)) + "\n" for _ in range(rng.randint(1, 3)))
        if quick := _split_at_once(text, mark, 1, True):
            assert quick == _split_one_by_one(text, mark, 1, True), text
            agreed += 1
    assert agreed > 500


def test_any_text_splits_without_loss_of_rows():
    rng = random.Random(2)
    for _ in range(2000):
        text = "".join(rng.choices('",\t\r\n \\a\udcff\0', k=rng.randrange(80)))
        rows = split_rows(text, rng.choice(",\t "))
        assert rows.size >= len(text) and len(rows.cells) == len(rows.lines)


@pytest.mark.parametrize("mark", ",;")
def test_a_huge_cell_is_read_whole(source, mark):
    book = 'A line, "quoted".\n' * 300_000
    text = f'id{mark}text\nbook{mark}"{book.replace(chr(34), 2 * chr(34))}"\nnote{mark}short\n'
    assert [doc["text"] for doc in source("books.csv", text)] == [book, "short"]


def test_quotes_in_tsv_without_quoting_swallow_no_rows(source):
    texts = ['"Unclosed, he said', 'a 5" disk', '"Quoted" and more', '"Opens here', 'and closes there"']
    text = "id\ttext\n" + "".join(f"p{n}\t{text}\n" for n, text in enumerate(texts))
    assert [doc["text"] for doc in source("passages.tsv", text)] == texts


def test_one_column_of_sentences_is_not_split(source):
    texts = ["tea; jam", "plain", "a | b", "more words"]
    assert [doc["text"] for doc in source("t.csv", "\n".join(["text", *texts]))] == texts


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"b,too,many", "3 cells for 2 columns"),
        (b'b,"never closed', "a quote opens a cell"),
        (b",no id", 'under "id" is empty'),
        (b"b,caf\xe9", "--encoding"),
    ],
)
def test_a_bad_row_is_named_by_its_line_and_spoils_no_other(source, row, cause):
    text = b'id,text\na,"two\nlines"\n' + row + b'\nc,"last"\n'
    with pytest.raises(InputError, match=rf"t\.csv, line 4: .*{cause}"):
        list(source("t.csv", text))
    skipping = source("t.csv", text, skip_bad=True)
    assert ([doc["id"] for doc in skipping], skipping.skipped) == (["a", "c"], 1)


def test_a_table_without_a_header_is_refused_until_its_columns_are_named(source):
    text = "0\tThe first passage\n1\tThe second\n"
    with pytest.raises(InputError, match=r"line 1: .*--columns"):
        list(source("collection.tsv", text))
    assert [doc["id"] for doc in source("collection.tsv", text, columns=("id", "text"))] == ["0", "1"]


def test_headings_become_distinct_field_names(source):
    text = ",Unit Price,Note,note,Category\n0,3,x,y,tea\n"
    [document] = source("t.csv", text, schema={"Category": Keyword()})
    assert list(document) == ["column_1", "unit_price", "note", "note_4", "Category", "id"]


def test_a_cell_that_says_id_does_not_make_its_row_the_header(source):
    assert [doc["language"] for doc in source("t.csv", "text,language\nhalo,id\nhello,en\n")] == ["id", "en"]


def test_the_chosen_id_column_keeps_its_zeros_and_displaces_nothing(source):
    [document] = source("t.csv", "id,SKU\n5,0012\n", id_field="sku")
    assert document == {"id": "0012", "sku": "0012", "original_id": 5}
    with pytest.raises(InputError, match=r'no column "code"\. The columns: id, sku'):
        list(source("t.csv", "id,SKU\n5,0012\n", id_field="code"))


def test_rows_without_ids_get_stable_ones_that_no_other_file_shares(source, tmp_path, monkeypatch):
    ids = [doc["id"] for doc in source("a/t.csv", "text,n\ntea,1\njam,2\n")]
    assert [doc["id"] for doc in source("a/t.csv", "Title\n\ntext,n\ntea,1\n\njam,2\n")] == ids
    assert [doc["id"] for doc in source("a/t.csv", "text,n\ntea,1,1\njam,2\n", skip_bad=True)] == ids[1:]
    monkeypatch.chdir(tmp_path / "a")
    assert [doc["id"] for doc in read("t.csv", pickle.loads(pickle.dumps(Options(skip_bad=True))))] == ids[1:]
    assert len({*ids, *(doc["id"] for doc in source("b/t.csv", "text,n\ntea,1\njam,2\n"))}) == 4


@pytest.mark.parametrize("text", ["", "\n\n", "id,text\n"])
def test_a_table_without_rows_has_no_documents(source, text):
    assert list(source("t.csv", text)) == []


def test_a_row_may_leave_out_its_empty_last_cells(source):
    table = source("t.csv", "id,text,n\na,tea,1\nb,jam\nc\n")
    assert list(table) == [{"id": "a", "text": "tea", "n": 1}, {"id": "b", "text": "jam"}, {"id": "c"}]
    assert "line 3 has 2 of 3 cells" in table.notes[0]


def test_only_quotes_keep_the_spaces_around_a_cell(source):
    assert [doc["text"] for doc in source("t.csv", 'id,text\na," x "\nb, x \n')] == [" x ", "x"]


@pytest.mark.parametrize(
    "text",
    [
        "intro\tThe kettle boils water.\nusage\tFill it and wait\n",
        "ham\tOk\nspam\tWin\nham\tSoon\n",
        "tea\t3\njam\t12\n",
        "甲\t水壶很快就能把水烧开\n乙\t装满水然后等待几分钟\n",
        "Nothing stands above this line\n",
    ],
)
def test_a_first_row_like_the_rest_is_never_taken_for_a_header_unasked(source, text):
    with pytest.raises(InputError, match=r"line 1: .*--columns.*--header"):
        list(source("t.tsv", text))
    assert len(list(source("t.tsv", text, columns=("key", "text")))) == text.count("\n")
    assert len(list(source("t.tsv", text, header=True))) == text.count("\n") - 1


@pytest.mark.parametrize(
    "header", ["country,2019,2020", "country,Q1,Q2", "country,Price per unit,Units sold"]
)
def test_headings_with_digits_or_several_words_are_headings(source, header):
    assert len(list(source("t.csv", f"{header}\nPeru,1200,3\nChad,1300,4\n"))) == 2


@pytest.mark.parametrize("name", ["t.csv", "t.json"])
def test_a_table_whose_ids_repeat_stops_until_the_user_chooses(source, chunking, name):
    rows = [{"id": str(n % 52), "text": f"row{n}"} for n in range(520)]
    table = "id,text\n" + "".join(f"{row['id']},{row['text']}\n" for row in rows)
    text = table if name == "t.csv" else json.dumps(rows)
    with pytest.raises(
        InputError, match=r'"id" repeats, so \d+ rows would become 52.*--row-ids.*--last-wins'
    ):
        list(source(name, text, skip_bad=True))
    assert list(source(name, text, last_wins=True)) == rows
    numbered = list(source(name, text, row_ids=True))
    assert len({doc["id"] for doc in numbered}) == 520
    assert [doc["original_id"] for doc in numbered] == [row["id"] for row in rows]


def test_a_repeat_in_the_last_row_is_found_and_json_lines_may_repeat(source, chunking):
    with pytest.raises(InputError, match="301 rows would become 300"):
        list(source("t.csv", "id,n\n" + "".join(f"k{n % 300},1\n" for n in range(301))))
    assert len(list(source("log.jsonl", '{"id": 1}\n{"id": 1}'))) == 2

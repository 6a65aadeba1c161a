"""tinysearch search and explain."""

import pytest

from tinysearch import BM25, IndexWriter, Searcher

pytestmark = pytest.mark.usefixtures("shop")


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("-k 1 --offset 1", {"k": 1, "offset": 1}),
        ("--k1 2 --b 0", {"similarity": BM25(k1=2, b=0)}),
        ("--mode best_fields", {"similarity": BM25(mode="best_fields")}),
        ("--field Title --field about^5", {"fields": {"title": 2, "about": 5}}),
    ],
)
def test_json_gives_the_librarys_hits(run, flags, keywords):
    hits = Searcher("shop").search("red kettle", **keywords)
    assert run.json(f"search shop red kettle {flags}") == [
        {"id": hit.id, "score": hit.score, "doc": hit.doc} for hit in hits
    ]
    assert len(hits) > 0


@pytest.mark.parametrize(
    ("line", "ids"),
    [
        ("'red kettle' --all", ["k1"]),
        ("--syntax --all 'red ket*'", ["k1"]),
        ("--syntax 'title:kettle AND NOT red'", ["k2"]),
        ("'kettle (AND NOT red' --sort price", ["p1", "k1", "k2"]),
        ("kettle --filter brand=Acme --sort -year", ["p1", "k1"]),
        ("--filter brand=Bolt --filter Brand=Cole", ["k2", "s1"]),
        ("--filter 'year >= 2020' --filter 'price<19.99'", ["p1", "s1"]),
        ("--filter brand!=Acme", ["k2", "s1"]),
        ("--filter id=p1", ["p1"]),
        ("--sort brand --sort -price", ["k1", "p1", "k2", "s1"]),
        ("kettle --sort brand --sort _score", ["p1", "k1", "k2"]),
        ("ketle blu --all --typos --prefix", ["k2"]),
        ("kettle --collapse Brand --sort price", ["p1", "k2"]),
        ("zzz", []),
        ("''", []),
    ],
)
def test_flags_narrow_and_order_the_hits(run, line, ids):
    assert run.ids(f"shop {line}") == ids


def test_after_no_hits_a_correction_is_suggested(run):
    result = run("search shop ketle")
    assert (result.stdout, result.stderr) == ("", "Did you mean: kettle\n")
    assert run("search shop ketle --filter brand=Cole").stderr == run("search shop red ketle").stderr == ""


def test_facets_and_counts_cover_all_matches(run):
    assert run.json("search shop kettle -k 1 --facet brand")[1:] == [
        {"facets": {"brand": {"Acme": 2, "Bolt": 1}}}
    ]
    assert run("search shop kettle -k 0 --facet brand").stdout == "brand=Acme\t2\nbrand=Bolt\t1\n"
    assert run("search shop kettle --count --filter brand=Acme").stdout == "2\n"


def test_a_pipe_gets_one_plain_line_a_hit(run):
    with IndexWriter("odd") as writer:
        writer.add(
            {"id": "a\tb\x1b[2J", "text": "<b>kettle</b>\n& [red]co \x1b[31m\x9b\u202e", "n": float("inf")}
        )
    id, _, snippet = run("search odd kettle").stdout.removesuffix("\n").split("\t")
    assert (id, snippet) == (r"a b\x1b[2J", r"<b>kettle</b> & [red]co \x1b[31m\x9b\u202e")
    assert run("search odd kettle --json").stdout.isascii()
    assert run.json("search odd kettle")[0]["doc"] == Searcher("odd").get("a\tb\x1b[2J") | {"n": None}


def test_explain_adds_up_to_the_score(run):
    [hit] = run.json("search shop 'red kettle' -k 1 --b 0.2")
    assert run.json("explain shop 'red kettle' k1 --b 0.2")[0]["value"] == pytest.approx(hit["score"])
    assert "idf" in run("explain shop 'red kettle' k1").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("search nowhere kettle", "nowhere"),
        ("search products.csv kettle", "products.csv"),
        *[
            (f"search shop kettle --count {flag}", f"{flag.split()[0]} has no effect with --count")
            for flag in ("--facet brand", "--sort year", "--offset 1", "-k 1", "--mode best_fields")
        ],
        ("search shop --filter brand=Acme --field title", "--field has no effect without a QUERY"),
        ("search '' kettle", "it is empty"),
        ("search shop", "Missing argument"),
        ("search shop kettle -k -1", "-k"),
        ("search shop kettle --k1 nan", "k1 must be"),
        ("search shop --syntax 'kettle (red'", "column"),
        ("search shop kettle --filter brand", "Cannot read the filter"),
        ("search shop kettle --filter brnad=Acme", "brand"),
        ("search shop kettle --filter year=soon", "holds integers"),
        ("search shop kettle --filter title=Teapot", "--keyword title"),
        ("search shop kettle --field nothing", "nothing"),
        ("explain shop kettle nobody", "nobody"),
        ("serach shop kettle", "serach"),
    ],
)
def test_a_mistake_is_one_line(run, line, cause):
    assert cause in run.error(line)

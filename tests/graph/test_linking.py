import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet.core.document import Document, Entity, Triple
from tercet.errors import TercetError
from tercet.graph.alias_table import read_aliases
from tercet.graph.building import build_graph
from tercet.graph.naming import Linker


def marked(source, relate=False):
    """Each `{text|type|entity id}` is a mention; the type and the id may be left out.

    Each mention forms a triple with itself, and with `relate` the first with the second.
    """
    text, mentions = "", []
    for index, piece in enumerate(re.split(r"[{}]", source)):
        name, kind, cluster, *_ = [*piece.split("|"), None, None]
        if index % 2:
            mentions.append(Entity(name, len(text), len(text) + len(name), kind, entity=cluster))
        text += name
    triples = [Triple(mention, "is", mention) for mention in mentions]
    triples += [Triple(mentions[0], "owns", mentions[1])] if relate else []
    return Document(text, tuple(triples), tuple(mentions))


def nodes(*sources, link_names=True, relate=False, **options):
    """A letter for each mention, the same for those of one node."""
    documents = [marked(source, relate and not n) for n, source in enumerate(sources)]
    graph = build_graph(documents, link_names=link_names, **options)
    places = sorted(
        (piece["document"], piece["subject"], node)
        for node, _, edge in graph.edges(data=True)
        for piece in edge["evidence"]
        if edge["relation"] == "is"
    )
    letters = {}
    return "".join(letters.setdefault(node, "abcdefgh"[len(letters)]) for *_, node in places)


def labels(*sources, **options):
    return [text for _, text in build_graph(map(marked, sources), **options).nodes(data="text")]


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("ORG", ["Norvane", "NORVANE", "the Norvane", "Norvane, Inc.", "Norvane Incorporated"]),
        ("ORG", ["Norvane Co., Ltd.", "Norvane Limited", "Norvane™"]),
        ("ORG", ["Pell & Rook", "Pell and Rook", "Pell&Rook", "Pell &amp; Rook"]),
        ("PER", ["Ann & Bo Tervo", "Ann and Bo Tervo"]),
        ("Chemical", ["CO₂", "CO2", "co2"]),
        (None, ["2 mV", "2mV", "2\u00a0mV"]),
        (None, ["20th Century", "20TH CENTURY"]),
        ("ORG", ["Orbis & Co.", "Orbis and Company", "Orbis"]),
        ("Company", ["Orbis S.A.", "Orbis  SA", "Or-\nbis", "Ｏｒｂｉｓ"]),
        (None, ["Marlowe Bank", "Marlowe\r\nBank", "Marlowe\u00a0Bank plc", "Marlowe-Bank"]),
        ("LOC", ["U.S.", "US", "the U.S", "U.S ."]),
        ("LOC", ["İzmir", "İZMİR", "Izmir"]),
        ("PER", ["Ann O'Lark", "Dr. Ann O’Lark", "ANN\nO'LARK"]),
        ("Method", ["a neural tagger", "The neural tagger", "neural tagger"]),
        ("机构", ["星澜科技", "星澜\n科技"]),
    ],
)
def test_spellings_of_one_name_are_joined_across_documents(kind, names):
    sources = [f"{{{name}|{kind}}}" if kind else f"{{{name}}}" for name in names]
    assert nodes(*sources) == "a" * len(names)
    assert nodes(*sources, link_names=False) == "abcdefgh"[: len(names)]


@pytest.mark.parametrize(
    "names",
    [
        ("{Marlowe|ORG}", "{Marlowe|PER}"),
        ("{An Tervo|PER}", "{Tervo|PER}"),
        ("{Li Nan|PER}", "{Lin An|PER}"),
        ("{Mr Tervo|PER}", "{Ms Tervo|PER}"),
        ("{C++|Tool}", "{C|Tool}"),
        ("{1.5|NUM}", "{15|NUM}"),
        ("{1 5|NUM}", "{15|NUM}"),
        ("{-5|NUM}", "{5|NUM}"),
        ("{A-velmarin|Chemical}", "{velmarin|Chemical}"),
        ("{troponin SA|Chemical}", "{troponin|Chemical}"),
        ("{The|ORG}", "{Inc.|ORG}"),
        ("{...|ORG}", "{.|ORG}"),
        ("{Korval plc|ORG}", "{Korval SA|ORG}"),
        ("{Korval Ltd}", "{Korval GmbH}"),
        ("{Mr Sam Tervo|PER}", "{Ms Sam Tervo|PER}"),
        ("{Tervo|PER}", "Mrs. {Tervo|PER}"),
        ("{2 mV|NUM}", "{2 MV|NUM}"),
        ("{up to 0.5 mW}", "{up to 0.5 MW}"),
        ("{8 Mbps}", "{8 MBps}"),
        ("{CO|Chemical}", "{Co|Chemical}"),
        ("{10⁶ cells}", "{106 cells}"),
        ("{10⁻³}", "{10-3}"),
        ("{1½}", "{11⁄2}"),
        ("{A Corp|ORG}", "{The Corp|ORG}"),
        ("{A Shares}", "{Shares}"),
        ("{The Who|ORG}", "{WHO|ORG}"),
        ("{5}", "{5 kg}"),
        ("{Phonix}", "{Phonix SE}"),
    ],
)
def test_other_names_stay_apart(names):
    assert nodes(*names) == "ab"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{İpek Öztan|PER} spoke. {Öztan|PER} and {İpek|PER} and {Ms. Öztan|PER}.", "aaaa"),
        ("{Öztan|Peop} spoke, said {İpek Öztan|Peop}.", "aa"),
        ("{Ann B. Tervo|PER}, {Ann Tervo|PER}, {Tervo|PER}", "aaa"),
        ("{Norvane Robotics Ltd|ORG} grew. {Norvane|ORG} hired.", "aa"),
        ("{Ann Tervo} of {Norvane Group}. {Tervo} said {Norvane} grew.", "abab"),
        ("{Ann Tervo} built her ship. {Tervo} sailed.", "aa"),
        ("He joined {Golden Hamburg} in {Hamburg}.", "ab"),
        ("He joined the {Golden Hamburg}. {Hamburg} cheered.", "ab"),
        ("{Norvane Group} is in {Norvane}.", "ab"),
        ("{Tessick Airlines} serves {Tessick}. {Golden Hamburg} left {Hamburg}.", "abcd"),
        ("{Korval plc|ORG}, {Korval SA|ORG} and {Korval|ORG}", "abc"),
        ("{Korval Holdings plc|ORG} and {Korval plc|ORG}", "ab"),
        ("{Dov Morwen|PER} and Mrs {Morwen|PER}. {Morwen|PER} left.", "aba"),
        ("Dr {Dov Morwen} and Lady {Morwen}", "ab"),
        ("Mrs {Ada Morwen|PER} spoke. Mrs {Morwen|PER} and {Mrs. Morwen|PER}", "aaa"),
        ("{Mrs Dov Morwen|PER} and {Dov Morwen|PER}", "ab"),
        ("Mr {Dov Morwen|PER} met Ms {Morwen|PER}", "ab"),
        ("{Dov Morwen|PER} and his sister, {Ms Morwen|PER}", "ab"),
        ("{Dov Morwen|PER} spoke. Mr {Morwen|PER} left.", "aa"),
        ("{İpek Öztan|PER} and {Mert Öztan|PER}. {Öztan|PER} spoke.", "abc"),
        ("{Emil van Tervo|PER}, {Van Tervo|PER}", "aa"),
        ("{Edward Henry Tervo|PER}, {Henry Tervo|PER}", "ab"),
        ("{Edvin II|PER}, {Edvin|PER}, {Lady Marlow|PER}, {Marlow|PER}", "abcd"),
        ("{Mert Öztan|PER} and {Mrs Öztan|PER}", "ab"),
        ("{Mert Öztan|PER}, {Mr Öztan|PER} and {Ms Öztan|PER}", "abc"),
        ("{Ann Tervo|PER} and {Ann Tervo Jr.|PER}", "ab"),
        ("{Marlowe Bank|ORG} and {Marlowe Airlines|ORG}. {Marlowe|ORG} fell.", "abc"),
        ("{Marlowe Bank|ORG} is in {Marlowe|LOC}. The {Bank|ORG} fell.", "abc"),
        ("{Norvane|ORG} rose. Earnings at {Norvane Capital|ORG} fell.", "ab"),
        ("Norvane rose.\nEarnings at {Norvane Capital|ORG} fell. {Norvane|ORG} hired.", "ab"),
        ("{Norvane Capital|ORG}, the trading arm of {Norvane|ORG}, fell.", "ab"),
        ("{Norvane|ORG} buys bank\n\n{Norvane Capital|ORG} bought it. {Norvane|ORG} rose.", "aaa"),
        ("Norvane Capital buys bank\n\n{Norvane|ORG} rose, said {Norvane Capital|ORG}.", "aa"),
        ("Norvane Capital grew. {Norvane|ORG} hired, said {Norvane Capital Ltd|ORG}.", "aa"),
        ("{Norvane|ORG} rose. A unit of {Norvane Group|ORG} fell.", "aa"),
        ("{Norvane|ORG} opened {Norvane Europe|ORG}.", "ab"),
        ("{Aldport Airport|LOC}, {Aldport|LOC}, {New Marlow|LOC}, {Marlow|LOC}", "abcd"),
        ("{Aldport Airport}, {Aldport}, {New Marlow}, {Marlow}", "abcd"),
        ("{renal failure|Disease} and {acute renal failure|Disease}", "ab"),
    ],
)
def test_a_short_name_joins_the_one_full_name_that_fits_it(source, expected):
    assert nodes(source) == expected


def test_a_name_without_its_legal_form_goes_by_its_document_where_the_corpus_has_two():
    sources = "{Korval plc|ORG}: {Korval|ORG}", "{Korval SA|ORG}: {Korval|ORG}", "{Korval|ORG}"
    assert nodes(*sources) == "aabbc"
    ids = build_graph(map(marked, sources), link_names=True).nodes(data="stable_id")
    assert [id for _, id in ids] == ["ORG:korval:plc", "ORG:korval:sa", "ORG:korval"]


@pytest.mark.parametrize(
    "source",
    [
        "{Norvane Holdings|ORG} owns {Norvane|ORG}.",
        "{Brenwick Inc.|ORG} owns {Brenwick GmbH|ORG}.",
        "{Brenwick|ORG} owns {Brenwick GmbH|ORG}.",
        "{The Marlow|ORG} owns {MARLOW|ORG}.",
        "{Aldport Water Board|ORG} ({AWB|ORG})",
    ],
)
@pytest.mark.parametrize("table", [None, {"Big B": "Brenwick", "Big M": "Marlow"}])
def test_the_two_ends_of_a_triple_are_never_joined(source, table):
    assert nodes(source, relate=True, aliases=table) == "ab"


@pytest.mark.parametrize("link_names", [False, True])
@pytest.mark.parametrize("name", ["He", "they", "the Company", "Its parent", "this method", "她"])
def test_a_pronoun_or_the_like_is_a_node_of_its_own(name, link_names):
    source = f"{{{name}|ORG}} and {{{name}|ORG}}"
    assert nodes(source, source, link_names=link_names) == "abcd"
    assert labels(source, link_names=link_names) == [name, name]


def test_names_that_look_like_pronouns_are_shared():
    source = "{US} {IT} {This Morning} {The Bank of Marlow}"
    assert nodes(source, source) == "abcdabcd"


@pytest.mark.parametrize("link_names", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        "**{Korval** Lines}",
        "{Korval _Lines}_ grew",
        "`{Korval` Lines}",
        "[{Korval](https://example.org/a_b) Lines}",
        '<a href="x">{Korval</a> Lines}',
    ],
)
def test_markup_is_no_part_of_a_name(source, link_names):
    assert labels(source, "{Korval Lines}", link_names=link_names) == ["Korval Lines"]


def test_marks_that_are_no_markup_stay():
    names = ["A*", "HLA-B*27", "snake_case_name", "__init__", "x[i]", "2 * 3 * 4"]
    source = ", ".join(f"{{{name}}}" for name in names)
    assert labels(source, link_names=True) == names
    assert labels("{**Korval** Lines}", link_names=True) == ["Korval Lines"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{Aldport Water Board|ORG} ({AWB|ORG}) met. The {A.W.B.|ORG} voted.", "aaa"),
        ('{Bank of Marlow|ORG} (the "BoM") met. {BoM|ORG} voted.', "aa"),
        ("{AWB|ORG} ({Aldport Water Board|ORG}) met.", "aa"),
        ("{velmarin toxicity|Disease} ({VT|Disease}; n = 3)", "aa"),
        ("The Aldport Water Board (AWB) met. {AWB|ORG}, {Aldport Water Board|ORG}", "aa"),
        ("{Aldport Water Board|ORG} met. {AWB|ORG} voted.", "ab"),
        ("{Aldport Water Board|ORG} ({AWB|LOC})", "ab"),
        ("{Norvane Robotics|ORG} ({UK|ORG})", "ab"),
        ("{Chemical Industries Association} ({China})", "ab"),
        ("{Indianapolis Township|LOC} ({Indiana|LOC})", "ab"),
        ("{Dunmere Electric Works} ({DE})", "ab"),
        ("{Universal Steel} ({US}) and {United Kingdom} ({UK})", "abcc"),
        ("{velmarinide|Chemical} ({Velm|Chemical})", "aa"),
        ("{Orbis Air|ORG} ({OA|ORG}) and {Old Alliance|ORG} ({OA|ORG})", "abcb"),
    ],
)
def test_an_acronym_joins_the_name_that_the_text_defines_it_by(source, expected):
    assert nodes(source) == expected


def test_what_one_document_says_renames_nothing_in_another():
    assert nodes("{Ann Tervo|PER}, {Tervo|PER}", "{Bo Tervo|PER}, {Tervo|PER}") == "aabb"
    assert nodes("{Orbis Air|ORG} ({OA|ORG})", "{Old Alliance|ORG} ({OA|ORG})") == "aabb"
    assert nodes("{Ann Tervo|PER|e1}, {she|PER|e1}", "{Bo Vell|PER|e1}, {she|PER|e1}") == "aabb"


def test_mentions_with_one_id_go_by_their_best_name():
    source = "{It|ORG|e1}, {The troubled company|ORG|e1}, {Orbis|ORG|e1}, {Orbis|LOC|e1}"
    assert nodes(source, "{Orbis Ltd|ORG}") == "aaaba"
    assert nodes("{Ann Tervo|PER|e1}, {Tervo|PER|e2}") == "ab"


@given(st.text(min_size=1), st.sampled_from([None, "PER", "ORG", "LOC"]))
def test_any_name_has_a_key(text, kind):
    mention = Entity(text, 0, len(text), kind)
    document = Document(f"{text} ({text})", (Triple(mention, "is", mention),), (mention,))
    [(name, _)] = Linker(True)(document, 1)
    assert name.key
    assert name.label


@pytest.fixture
def aliases(tmp_path):
    def save(content):
        (tmp_path / "aliases.csv").write_bytes(content.encode())
        return tmp_path / "aliases.csv"

    return save


@pytest.mark.parametrize(
    "content",
    [
        'name,canonical\n"Norvane, Inc.",Q1\nBig N,Q1\n',
        '"Norvane, Inc.", Q1\n\nBig N, Q1',
        "Norvane, Inc.;Q1\nBig N;Q1\n",
        '"Norvane,\u00a0Inc.",Q1,\nBig N,Q1,\n',
        "\ufeffOur names\r\n\r\nID\tNote\tName\r\nQ1\t\tNorvane, Inc.\r\nQ1\tslang\t Big N \r\n",
        'Name,Canonical name or id\nBig N,"Norvane, Inc."\n"Norvane, Inc.",Q1\n',
    ],
)
def test_aliases_are_read_as_people_save_them(aliases, content):
    table = read_aliases(aliases(content))
    assert [table.listed(name) for name in ("Norvane, Inc.", "BIG  n", "Big")] == ["Q1", "Q1", None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,canonical\nA,B\nA,C\n", "line 3: 'A' already stands for 'B'"),
        ("A,B\nB,C\nC,B\n", "line 2: the rows for 'B' lead back to it"),
        ("A,B\nC\n", "line 2: a row needs a name, and its canonical"),
        ("A,B\nNorvane, Inc.,B\n", "line 2: 3 cells under 2 columns"),
        ("id,name,alias\n1,A,B\n2,A,C\n", "line 3: 'A' already has the id '1'"),
        ("name,id\n", "holds no aliases"),
        ("", "holds no aliases"),
    ],
)
def test_a_bad_table_is_refused_by_line(aliases, content, message):
    with pytest.raises(TercetError, match=message):
        read_aliases(aliases(content))


def test_aliases_join_within_a_type_and_the_rules_add_to_them(aliases):
    table = aliases("Big N,Norvane\nAnn Tervo,Q7\nA. T.,Q7\n")
    sources = "{Big N|ORG}", "{Norvane|ORG}", "{Norvane plc|ORG}", "{Big N|PER}"
    assert nodes(*sources, aliases=table, link_names=False) == "aabc"
    assert nodes(*sources, aliases=table) == "aaab"
    assert nodes("{Ann Tervo|PER}, {Tervo|PER}", "{A. T.|PER}", aliases=table) == "aaa"


@pytest.mark.parametrize(
    ("content", "source", "expected"),
    [
        ("Orbis AG,Q1\nOrbis,Q2", "{Orbis AG|ORG} {Orbis|ORG}", "ab"),
        ("Orbis AG,Orbis AG", "{Orbis AG|ORG} {ORBIS|ORG} {Orbis|ORG}", "abb"),
        ("orbis,orbis", "{orbis|ORG} {Orbis Inc|ORG}", "ab"),
        ("CAT,Q1\nCat,Q2", "{CAT|Gene} {Cat|Gene}", "ab"),
        ("Orbis Bank,Orbis Bank", "{Orbis Bank|ORG} {Orbis|ORG}", "ab"),
        ("Tervo,Bo Tervo", "{Ann Tervo|PER|e1} {Tervo|PER|e1} {she|PER|e1}", "aba"),
    ],
)
def test_aliases_keep_apart_what_the_rules_would_join(aliases, content, source, expected):
    assert set(nodes(source)) == {"a"}
    assert nodes(source, aliases=aliases(content)) == expected


@pytest.mark.parametrize(
    "content",
    [
        "name,alias\nBrenwick,Big B\nBrenwick,BWK\nQuillon,\n",
        "Alias;Name\nBig B;Brenwick\nBWK;Brenwick\n",
        "canonical,aliases\nBrenwick,Big B; BWK\n",
        "company,synonym\nBrenwick,Big B\nBrenwick,BWK\n",
        "spelling,canonical\nBig B,Brenwick\nBWK,Brenwick\n",
        "id,name,alias\nQ1,Brenwick,Big B\nQ1,BWK,\n",
        "id,name,canonical_name\n1,Big B,Brenwick\n2,BWK,Brenwick\n",
        "alias_1,Preferred name,alias_2,note\nBig B,Brenwick,BWK,x\n",
    ],
)
def test_the_header_says_which_column_is_the_canonical(aliases, content):
    table = read_aliases(aliases(content))
    assert [table.listed(name) for name in ("Big B", "BWK", "Brenwick")] == ["Brenwick"] * 3


def test_other_legal_forms_and_units_do_not_follow_an_alias():
    sources = "{Korval plc|ORG}", "{Korval SA|ORG}", "{KL|ORG}"
    assert nodes(*sources, aliases={"KL": "Korval", "Korval plc": "Korval"}) == "aba"
    assert nodes(*sources, aliases={"Korval plc": "KL", "Korval SA": "KL"}) == "aaa"
    found = labels(*sources, link_names=True, aliases={"KL": "Korval"})
    assert found == ["Korval plc", "Korval SA", "Korval"]
    assert nodes("{2 mV} {2 MV}", aliases={"2 mV": "0.002 V"}) == "ab"

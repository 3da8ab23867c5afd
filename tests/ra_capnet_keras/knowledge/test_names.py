import pytest

from ra_capnet_keras import Entity, KnowledgeBase
from ra_capnet_keras.knowledge.names import name_id

NAMES = [
    *("Apple", "Apple Records", "New York", "York Times Square", "Royce", "US", "São Paulo"),
    *("Target Corp", "The Beatles", "C++", "Macy's", "北京", Entity("Aspirin", type="drug")),
]
INDEX = KnowledgeBase((name, "NA", name) for name in NAMES).names


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Pineapple, Apples and Apple's Apple.", ["Apple", "Apple"]),
        ("Apple Records sued Apple", ["Apple Records", "Apple"]),
        ("At Apple\r\n    Records", ["Apple\r\n    Records"]),
        ("At Apple\r\n\r\nRecords show", ["Apple"]),
        ("Apple records a loss. Eat an apple.", ["Apple"]),
        ("apple records in new york", ["apple records", "new york"]),
        ("APPLE'S NEW\xa0YORK", ["APPLE", "NEW\xa0YORK"]),
        ("New York Times Square", ["York Times Square"]),
        ("Rolls-Royce is New York-based", ["New York"]),
        ("Us? Tell us of the US.", ["US"]),
        ("🎉 İ ß Sao Paulo, Sa\u0303o Paulo", ["Sao Paulo", "Sa\u0303o Paulo"]),
        ("Target hit its target, said Target, Inc.", ["Target", "Target, Inc"]),
        ("She is at Target Logistics.", []),
        ("I like the Beatles, C and C++ at Macy’s", ["the Beatles", "C++", "Macy’s"]),
        ("我爱北京天安门", ["北京"]),
        ("Take aspirin.", ["aspirin"]),
    ],
)
def test_whole_names_the_longest_first(text, found):
    assert [text[match.start : match.end] for match in INDEX.find(text)] == found


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["ACME", "Acme, Inc.", "The Acme\nCo. Ltd", "Acme & Co", "Acmé S.A.", "acme plc"], "acme"),
        (["The Limited", "Limited Inc"], "limited"),
        (["U.S."], "u.s."),
        (["Leamington Spa"], "leamington spa"),
    ],
)
def test_an_id_is_a_name_without_case_and_legal_suffix(names, expected):
    assert set(map(name_id, names)) == {expected}

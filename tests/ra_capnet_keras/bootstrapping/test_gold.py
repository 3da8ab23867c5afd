from types import SimpleNamespace

from ra_capnet_keras.bootstrapping.gold import GoldFact, best_at, precision_curve, read_gold


def fact(head, tail, score, *documents):
    evidence = [SimpleNamespace(doc=doc) for doc in documents]
    return SimpleNamespace(head=head, tail=tail, score=score, evidence=evidence)


def test_tuples_of_one_confidence_stand_or_fall_together():
    gold = [GoldFact(("A", "Ay Inc"), ("B",)), GoldFact(("C",), ("D",))]
    facts = [fact("ay", "B Corp", 0.9), fact("C", "D", 0.5), fact("D", "C", 0.5)]
    curve = precision_curve(facts, gold)
    assert curve == [(0.9, 1, 1), (0.5, 2, 2 / 3)]
    assert best_at(curve, 0.8).correct == 1
    assert precision_curve(facts, gold, symmetric=True)[-1] == (0.5, 2, 1)


def test_with_documents_a_tuple_earns_one_and_others_are_not_judged():
    gold = [GoldFact(("A",), ("B",), "1"), GoldFact(("A",), ("B",), "2")]
    facts = [fact("A", "B", 0.9, "1", "2"), fact("X", "Y", 0.8, "3"), fact("X", "Z", 0.7, "2")]
    assert precision_curve(facts, gold) == [(0.9, 1, 1), (0.7, 1, 0.5)]


def test_only_the_relations_rows_are_read(tmp_path):
    path = tmp_path / "gold.csv"
    path.write_text("head,relation,tail,head_aliases,doc\nA,ceo_of,B,A1|A2,7\nC,other,D,,\n")
    assert read_gold(path, "CeoOf") == [(("A", "A1", "A2"), ("B",), "7")]

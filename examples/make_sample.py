"""Writes the samples: real places, in sentences made from templates.

`geography/` is labelled. `atlas/` holds its training and validation text as documents and facts.

They are small and regular, so that they train in seconds. They show the flow, not the accuracy.
"""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Country: capital, another city. Rows 0-59 train, 60-74 validate and the rest test.
PLACES = """
France: Paris, Lyon; Germany: Berlin, Hamburg; Italy: Rome, Milan; Spain: Madrid, Seville;
Poland: Warsaw, Kraków; Austria: Vienna, Graz; Hungary: Budapest, Szeged; Greece: Athens, Patras;
Sweden: Stockholm, Malmö; Finland: Helsinki, Tampere; Denmark: Copenhagen, Aarhus;
Ireland: Dublin, Cork; Belgium: Brussels, Antwerp; Romania: Bucharest, Timișoara;
Bulgaria: Sofia, Varna; Serbia: Belgrade, Novi Sad; Croatia: Zagreb, Rijeka; Ukraine: Kyiv, Lviv;
Egypt: Cairo, Alexandria; Morocco: Rabat, Casablanca; Algeria: Algiers, Oran; Tunisia: Tunis, Sfax;
Kenya: Nairobi, Mombasa; Ethiopia: Addis Ababa, Dire Dawa; Ghana: Accra, Kumasi;
Nigeria: Abuja, Lagos; Senegal: Dakar, Thiès; Uganda: Kampala, Gulu; Zambia: Lusaka, Ndola;
Angola: Luanda, Huambo; Japan: Tokyo, Osaka; China: Beijing, Shanghai; India: New Delhi, Mumbai;
Pakistan: Islamabad, Karachi; Thailand: Bangkok, Chiang Mai; Vietnam: Hanoi, Da Nang;
South Korea: Seoul, Busan; Iran: Tehran, Isfahan; Iraq: Baghdad, Basra; Jordan: Amman, Irbid;
Saudi Arabia: Riyadh, Jeddah; Nepal: Kathmandu, Pokhara; Canada: Ottawa, Toronto;
Mexico: Mexico City, Monterrey; Cuba: Havana, Holguín; Brazil: Brasília, São Paulo;
Argentina: Buenos Aires, Rosario; Chile: Santiago, Antofagasta; Colombia: Bogotá, Medellín;
Ecuador: Quito, Guayaquil; Venezuela: Caracas, Maracaibo; Uruguay: Montevideo, Salto;
Australia: Canberra, Sydney; New Zealand: Wellington, Auckland; Latvia: Riga, Daugavpils;
Estonia: Tallinn, Tartu; Lithuania: Vilnius, Kaunas; Slovakia: Bratislava, Košice;
Slovenia: Ljubljana, Maribor; Albania: Tirana, Durrës; Iceland: Reykjavík, Akureyri;
Armenia: Yerevan, Gyumri; Georgia: Tbilisi, Batumi; Mongolia: Ulaanbaatar, Erdenet;
Cambodia: Phnom Penh, Siem Reap; Laos: Vientiane, Pakse; Mali: Bamako, Timbuktu;
Niger: Niamey, Zinder; Rwanda: Kigali, Huye; Namibia: Windhoek, Walvis Bay;
Paraguay: Asunción, Encarnación; Honduras: Tegucigalpa, La Ceiba; Costa Rica: San José, Limón;
Jamaica: Kingston, Montego Bay; Oman: Muscat, Salalah; Lebanon: Beirut, Sidon;
Uzbekistan: Tashkent, Samarkand; Kazakhstan: Astana, Almaty; Bangladesh: Dhaka, Khulna;
Cameroon: Yaoundé, Douala; Mozambique: Maputo, Beira; Zimbabwe: Harare, Bulawayo;
Botswana: Gaborone, Francistown; Nicaragua: Managua, Masaya; Madagascar: Antananarivo, Toamasina
"""
BORDERS = """
France-Germany France-Italy France-Spain France-Belgium Germany-Poland Germany-Austria
Germany-Denmark Austria-Hungary Austria-Italy Hungary-Romania Hungary-Serbia Serbia-Croatia
Romania-Bulgaria Bulgaria-Greece Poland-Ukraine Sweden-Finland Morocco-Algeria Algeria-Tunisia
Kenya-Ethiopia Kenya-Uganda Zambia-Angola China-India India-Pakistan India-Nepal China-Vietnam
Iran-Iraq Iraq-Jordan Brazil-Argentina Argentina-Chile Colombia-Ecuador Colombia-Venezuela
Brazil-Uruguay Latvia-Estonia Latvia-Lithuania Armenia-Georgia Mongolia-China Cambodia-Laos
Laos-Thailand Mali-Niger Niger-Nigeria Rwanda-Uganda Namibia-Angola Paraguay-Brazil
Uzbekistan-Kazakhstan Bangladesh-India Cameroon-Nigeria Mozambique-Zimbabwe Botswana-Namibia
Nicaragua-Honduras
"""
TEMPLATES = {
    ("capital_of", "located_in"): [
        "{0} is the capital of {1}.",
        "{0}, the capital of {1}, {does}.",
        "The capital of {1} is {0}.",
        "{1}'s capital, {0}, {does}.",
        "{people} met in {0}, the capital of {1}, {when}.",
        "{1} is governed from its capital, {0}.",
    ],
    ("located_in",): [
        "{0} is a city in {1}.",
        "{0}, a city in {1}, {does}.",
        "{people} met in {0}, {1}, {when}.",
        "Like other cities in {1}, {0} {does}.",
        "{0} lies in {1}, far from the capital.",
        "{people} toured {1} and stopped in its city of {0}.",
    ],
    ("borders",): [
        "{0} borders {1}.",
        "{0} shares a border with {1}.",
        "{people} crossed the border between {0} and {1} {when}.",
        "{0}, which borders {1}, {does}.",
    ],
    ("NA",): [
        "{people} flew from {0} to {1} {when}.",
        "{0} {does}, and so does {1}.",
        "{people} from {1} met in {0} {when}.",
        "{0} is a long way from {1}.",
        "{0} is not in {1}.",
        "{1} buys goods from {0}.",
    ],
}
FILLERS = {
    "people": ["Delegates", "Students", "The musicians", "Several traders", "Tourists", "We"],
    "when": ["in May", "last week", "on Monday", "after the storm", "this year", "at dawn"],
    "does": ["draws many visitors", "is growing", "hosts a festival", "has old markets"],
}


def records(
    head: str, tail: str, relations: tuple[str, ...], template: str, dice: random.Random
) -> Iterator[dict[str, Any]]:
    """A sentence's lines: one for each relation, and what it says of the pair reversed."""
    fillers = {slot: dice.choice(choices) for slot, choices in FILLERS.items()}
    text = template.format(head, tail, **fillers)

    def entity(name: str, slot: str) -> dict[str, Any]:
        start = len(template[: template.index(slot)].format(head, tail, **fillers))
        return {"name": name, "pos": [start, start + len(name)]}

    first, second = entity(head, "{0}"), entity(tail, "{1}")
    for relation in relations:
        yield {"text": text, "h": first, "t": second, "relation": relation}
    backwards = "borders" if relations == ("borders",) else "NA"
    yield {"text": text, "h": second, "t": first, "relation": backwards}


def main(folder: Path) -> None:
    dice = random.Random(0)
    places = [re.split("[:,] ", row.strip()) for row in PLACES.split(";")]
    borders = [pair.split("-") for pair in BORDERS.split()]
    capital, city, border, unrelated = TEMPLATES
    for split, rows in {"train": places[:60], "val": places[60:75], "test": places[75:]}.items():
        lines: list[dict[str, Any]] = []
        for index, (country, its_capital, its_city) in enumerate(rows):
            pairs = [(its_capital, country, capital), (its_city, country, city)]
            pairs += [(country, other, border) for one, other in borders if one == country]
            pairs += [(dice.choice(rows[index - 7][1:]), country, unrelated)]
            for head, tail, relations in pairs:
                for template in dice.sample(TEMPLATES[relations], dice.choice([1, 1, 2])):
                    lines += records(head, tail, relations, template, dice)
        content = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        (folder / f"{split}.jsonl").write_text(content, encoding="utf-8", newline="\n")


def write_atlas(labelled: Path, folder: Path) -> None:
    files = (labelled / "train.jsonl", labelled / "val.jsonl")
    lines = [json.loads(line) for path in files for line in path.read_bytes().splitlines()]
    sentences = list(dict.fromkeys(line["text"] for line in lines))
    documents = [
        {"id": f"page-{start // 5 + 1}", "text": " ".join(sentences[start : start + 5])}
        for start in range(0, len(sentences), 5)
    ]
    facts = {(line["h"]["name"], line["relation"], line["t"]["name"]) for line in lines}
    rows = [("head", "relation", "tail"), *sorted(fact for fact in facts if fact[1] != "NA")]
    for name, content in {
        "corpus.jsonl": [json.dumps(document, ensure_ascii=False) for document in documents],
        "kb.csv": [",".join(row) for row in rows],
    }.items():
        (folder / name).write_text("\n".join(content) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main(Path(__file__).with_name("geography"))
    write_atlas(Path(__file__).with_name("geography"), Path(__file__).with_name("atlas"))

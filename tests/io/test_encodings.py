"""Files in the code pages that people use, and bytes that fit none."""

import pytest

import oddrows
from oddrows import InputError


def table(words):
    return "city,price\n" + "".join(
        f"{words[n % len(words)]},{20 + n % 17}.5\n" for n in range(120)
    )


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", "Москва Казань Самара"),
        ("koi8-r", "Москва Казань Самара Новосибирск"),
        ("gbk", "北京 上海 广州 深圳"),
        ("big5", "台北 高雄 台中 新竹"),
        ("cp932", "東京 大阪 名古屋 さいたま"),
        ("cp949", "서울 부산 인천 대구"),
        ("cp1253", "Αθήνα Πάτρα Λάρισα"),
        ("cp1250", "Łódź Kraków Gdańsk Poznań"),
        ("cp1250", "Plzeň České Třebíč Děčín"),
        ("mac_roman", "Zürich Genève München Köln"),
        ("mac_roman", "Málaga Córdoba León Cádiz"),
        *(
            ("cp1252", one)
            for one in ("Straße Weg", "£a €b", "µg/m³ a\u2013b", "Tromsø Århus Malmö")
        ),
    ],
)
def test_the_letters_survive(tmp_path, encoding, words):
    (path := tmp_path / "in.csv").write_bytes(content := table(words.split()).encode(encoding))
    result = oddrows.detect(path, "knn", top=0, clean=tmp_path / "out.csv")
    assert set(result.clean()["city"].to_pylist()) == set(words.split())
    assert (tmp_path / "out.csv").read_bytes() == content


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_stray_byte_is_a_finding_and_is_copied(tmp_path, encoding):
    content = table(["Zürich", "Genève", "Köln", "Málaga"]).encode(encoding)
    content = content.replace(b"\nK", b"\nBa\x81el,21\nBern,21\nK", 1)
    content = content.replace(b"ln,22.5", b"ln,#REF!", 1)
    (path := tmp_path / "in.csv").write_bytes(content)
    outputs = {name: tmp_path / f"{name}.csv" for name in ("fixed", "outliers")}
    found = oddrows.detect(path, **outputs).findings().to_pylist()
    assert {(one["row"], one["value"]) for one in found} == {(3, "Ba\ufffdel"), (5, "#REF!")}
    assert outputs["fixed"].read_bytes() == content.replace(b"#REF!", b"")
    assert outputs["outliers"].read_bytes() == b"city,price\nBa\x81el,21\n" + "Köln,#REF!\n".encode(
        encoding
    )


@pytest.mark.parametrize("delimiter", [b",", b" "])
def test_a_stray_byte_in_a_name_is_one_letter(tmp_path, delimiter):
    content = table(["Zürich", "Genève"]).encode().replace(b"city", b"cit\xe9")
    (path := tmp_path / "in.txt").write_bytes(content.replace(b",", delimiter))
    assert oddrows.detect(path, "knn", top=0).clean().column_names == ["cit\ufffd", "price"]


def test_many_stray_bytes_mean_another_encoding(tmp_path):
    (path := tmp_path / "in.csv").write_bytes(table(["Zürich"]).encode("cp1252"))
    with pytest.raises(InputError, match="some lines are not utf-8 text"):
        oddrows.detect(path, encoding="utf-8")

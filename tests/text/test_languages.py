import pandas as pd
import pytest

from ishspark.errors import InputError
from ishspark.text import languages
from ishspark.text.analyzer import Analyzer, likelier_language

TEXTS = {
    "en": "Which of the following nerves is injured in a fracture of the arm?",
    "fr": "Quel est le nerf qui est lésé lors d'une fracture du bras ?",
    "es": "¿Cuál es el nervio que se lesiona en una fractura del brazo con los años?",
    "de": "Welcher Nerv wird bei einem Bruch des Armes verletzt?",
    "ru": "Какой нерв повреждается при переломе руки и что это?",
    "ar": "ما هو العصب الذي يصاب في كسر الذراع؟",
    "zh": "手臂骨折时受损的是哪条神经？",
    "ja": "腕の骨折で損傷される神経はどれか。",
}


def terms(text, language, **settings):
    analyzer = Analyzer(language=language, **settings)
    return [term for term in analyzer.word_terms(analyzer.words(text)) if term is not None]


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("fr", "Quels sont les médicaments de l'œsophage ?", "medicament oesophages"),
        ("fr", "Qu'est-ce qu'une vitamine D de 38,5 ?", "vitamines d 38.5"),
        ("fr", "Il n'agit pas", "ne agit pas"),
        ("it", "Qual è la causa dell'infezione?", "cause infezioni"),
        ("es", "¿Cuáles son las causas de la infección?", "causa infecciones"),
        ("de", "Welche Häuser sind nicht alt?", "Haus nicht alte"),
        ("tr", "KIRMIZI İLAÇLAR", "kırmızı ilaç"),
        ("ru", "Какие клетки у лёгких?", "клетка легкие"),
        ("ar", "ما هِيَ الأَدْوِيَــة ٣٨", "الادوية 38"),
        ("zh", "心脏的功能是什么？", "心 脏 功 能"),
        ("ja", "インスリンの作用はどれか", "インスリン 作 用"),
    ],
)
@pytest.mark.parametrize("joined", [False, True])
def test_two_ways_to_type_it_give_the_same_terms(language, one, other, joined):
    found = terms(one, language, joined=joined)
    assert found == terms(other, language, joined=joined)
    assert len(found) == len(other.split())


def test_every_language_has_stop_words_and_a_working_stemmer():
    for code in languages.NAMES:
        assert terms("xq7", code) == ["xq7"]
        assert len(Analyzer(language=code).stop_words) > 30 or code == "other"
    assert terms("the cells", "other") == ["the", "cells"]


def test_a_code_may_be_typed_in_several_ways():
    assert set(map(languages.language_code, ["FR", "fr-CA", "fr_FR", " French"])) == {"fr"}
    with pytest.raises(InputError, match="Choose from ar, "):
        Analyzer(language="xx")


@pytest.mark.parametrize("language", TEXTS)
def test_a_bank_in_another_language_is_recognised(language):
    texts = [TEXTS[language]] * 10
    assert likelier_language(texts, language) is None
    assert likelier_language(texts, "sv") == language
    assert likelier_language(["Solve 2y + 3a = e", "Na Cl"] * 50, language) is None


def test_a_space_keeps_its_language_and_a_job_warns_of_another(cli, tmp_path):
    stems = ["Quels sont les effets de l'aspirine ?", "Quel est l'effet des aspirines ?"]
    bank = tmp_path / "bank.csv"
    pd.DataFrame({"stem": [*stems, *[TEXTS["fr"]] * 3]}).to_csv(bank, index=False)

    def pairs(out, *flags):
        result = cli("pairs", bank, "--all", *flags, "--out", tmp_path / out)
        return result.stderr, result.status or pd.read_csv(tmp_path / out / "pairs.csv").csi

    said, english = pairs("en")
    assert "looks like French but was read as English: add --language fr" in said
    said, french = pairs("fr", "--language", "FR")
    assert "looks like" not in said
    assert ((english > 0.999).sum(), (french > 0.999).sum()) == (3, 4)
    said, again = pairs("again", "--space", tmp_path / "fr")
    assert "looks like" not in said
    assert again.equals(french)
    said, status = pairs("clash", "--space", tmp_path / "fr", "--language", "de")
    assert (status, "built with language = 'fr', not 'de'" in said) == (2, True)

import pytest
from word_models import TENNIS_ARTICLE

from faithsum.checking.article import Article
from faithsum.checking.truecasing import restore_sentence


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("brandt did n't win in lisbon .", "Brandt didn't win in Lisbon."),
        ("carla okafor : `` it was hot out there ''", 'Carla Okafor said "it was hot out there"'),
        ("ines brandt won # 1,240,000 and thanked her coach", "Brandt won £1,240,000 and thanked her coach"),
        ("ines brandt beat <unk> okafor in lisbon", "Ines Brandt beat Carla Okafor in Lisbon"),
    ],
)
def test_restore_sentence_detokenizes_and_truecases(sentence, expected):
    assert restore_sentence(sentence, Article(TENNIS_ARTICLE)) == expected

import pytest
from word_models import classify_by_word_order, tag_listed_names

from faithsum.checking.checker import Checker
from faithsum.checking.models import CheckerModels


@pytest.fixture(scope="session")
def models():
    return CheckerModels(tag_listed_names, classify_by_word_order)


@pytest.fixture(scope="session")
def checker(models):
    return Checker(models=models)

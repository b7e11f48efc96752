"""The CoreNLP server's limits are excluded from an FTSum config."""

from faithsum.annotation.settings import FactSettings
from faithsum.models.ftsum.checkpoint import FTSumConfig

SERVER_LIMITS = {"heap_gigabytes": 9, "timeout_seconds": 999, "max_failed_share": 0.5}


def create_config(facts):
    return FTSumConfig.model_validate({"variant": "ftsum_g", "model": {}, "facts": facts, "decode": {}})


def test_training_fingerprint_depends_only_on_settings_that_change_facts():
    expected = repr(create_config(FactSettings()))
    assert repr(create_config(FactSettings(**SERVER_LIMITS))) == expected
    assert repr(create_config(FactSettings(drop_bare_said=True))) != expected


def test_stored_config_with_server_limits_loads_and_is_saved_without_them():
    config = create_config({**SERVER_LIMITS, "drop_bare_said": True})
    assert config.model_dump()["facts"] == {"drop_bare_said": True}
    assert FTSumConfig.model_validate(config.model_dump()) == config

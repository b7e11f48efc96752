from unittest.mock import Mock

import pytest
import torch
from torch._dynamo.exc import TorchDynamoException
from torch._functorch import config

from faithsum.runtime.compilation import compile_function


def scale_value(value, *, factor):
    return value * factor


@pytest.fixture
def compiled_stub(monkeypatch):
    """The function that `torch.compile` returns."""
    stub = Mock()
    monkeypatch.setattr(torch, "compile", lambda function, dynamic: stub)
    # `compile_function` changes this global option, which the patch restores on exit.
    with config.patch(donated_buffer=config.donated_buffer):
        yield stub


def test_compiled_function_receives_the_arguments(compiled_stub):
    assert compile_function(scale_value)(2, factor=3) is compiled_stub.return_value
    compiled_stub.assert_called_once_with(2, factor=3)


def test_compilation_failure_falls_back_permanently_with_one_warning(compiled_stub, caplog):
    compiled_stub.side_effect = TorchDynamoException("No C++ compiler.\nDetails.")
    function = compile_function(scale_value)
    assert [function(2, factor=3), function(4, factor=5)] == [6, 20]
    assert compiled_stub.call_count == 1
    assert caplog.messages == ["Running scale_value uncompiled, because torch.compile failed: No C++ compiler."]


def test_out_of_memory_error_propagates_and_keeps_the_compiled_function(compiled_stub):
    compiled_stub.side_effect = [torch.OutOfMemoryError(), "compiled result"]
    function = compile_function(scale_value)
    with pytest.raises(torch.OutOfMemoryError):
        function(2, factor=3)
    assert function(2, factor=3) == "compiled result"

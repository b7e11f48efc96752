"""Per-document logic as generators that yield model requests, so that many documents can share one model call."""

from collections.abc import Callable, Generator, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

T = TypeVar("T")
Input = TypeVar("Input", bound=Hashable)

# In ascending order of cost.
ModelName = Literal["ner", "nli", "sampler"]
ModelFunctions = Mapping[ModelName, Callable[[Any], Sequence[Any]]]


@dataclass(frozen=True, slots=True)
class Request:
    """A model request. The task that yields it receives a list with one output per input.

    Attributes:
        model: The model to call.
        inputs: Its inputs.
    """

    model: ModelName
    inputs: Sequence[Hashable]


Task = Generator[Request, list[Any], T]
TaskFactory = Callable[[], Task[T]]
# A factory starts a task, and the outputs for its last request resume it.
Message = TaskFactory[Any] | list[Any]


def request_missing(model: ModelName, inputs: Iterable[Input], cache: dict[Input, Any]) -> Task[None]:
    """Request the outputs that a cache lacks.

    Args:
        model: The model to call.
        inputs: The inputs whose outputs are required.
        cache: Outputs by input. It is updated in place.

    Yields:
        One request, or none if `cache` has every input.
    """
    if missing_inputs := [item for item in dict.fromkeys(inputs) if item not in cache]:
        cache.update(zip(missing_inputs, (yield Request(model, missing_inputs)), strict=True))


class TaskGroup:
    """The suspended tasks of one process."""

    def __init__(self) -> None:
        self._tasks: dict[int, Task[Any]] = {}

    def advance_tasks(self, messages: Mapping[int, Message]) -> dict[int, Any]:
        """Run each addressed task until it yields or returns.

        Args:
            messages: The message for each task index.

        Returns:
            For each index in `messages`, the task's next `Request`, or its result if it has finished.
        """
        steps: dict[int, Any] = {}
        for index, message in messages.items():
            try:
                if callable(message):
                    self._tasks[index] = message()
                    steps[index] = next(self._tasks[index])
                else:
                    steps[index] = self._tasks[index].send(message)
            except StopIteration as stop:
                steps[index] = stop.value
                del self._tasks[index]
        return steps

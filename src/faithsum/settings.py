"""The base class of all settings."""

from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from faithsum.errors import FaithsumError


class Settings(BaseModel):
    """Immutable settings, validated on construction. Unknown keys and non-finite numbers are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def from_options(cls, options: Mapping[str, object]) -> Self:
        """Create settings from command-line options.

        Args:
            options: The value of each field, by name.

        Returns:
            The validated settings.

        Raises:
            FaithsumError: For the first unknown or invalid option.
        """
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            first_error = error.errors()[0]
            raise FaithsumError(
                f"{first_error['loc'][0]}: {first_error['msg']}, not {first_error['input']!r}."
            ) from error

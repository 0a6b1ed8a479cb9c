"""Settings for users who would grade replies otherwise than the built-in rule does."""

from pathlib import Path

from pydantic import field_validator

from recallscope.config.base import ExistingPath, Section, plain_path


class Grading(Section):
    """Your own grades, for both studies. See [grading](grading.md)."""

    corrections: ExistingPath | None = None
    """A table of corrected grades, with the columns `reply`, `right`, and `question` or an id."""
    function: str | None = None
    """Your own grading function, as `my_grader.py:grade`. Editing its file grades every reply again."""

    @field_validator("function")
    @classmethod
    def _names_a_function_in_a_file(cls, place: str | None) -> str | None:
        if place is None:
            return None
        file, _, name = place.rpartition(":")
        if not file.endswith(".py") or not name.isidentifier():
            raise ValueError(f"give a Python file and a function, as 'my_grader.py:grade', not '{place}'")
        if not (path := Path(plain_path(file))).is_file():
            raise ValueError(f"there is no file '{file}'")
        return f"{path}:{name}"

    @property
    def function_file(self) -> str | None:
        return self.function and self.function.rpartition(":")[0]

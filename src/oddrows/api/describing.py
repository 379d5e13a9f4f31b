"""Say what a table or a model holds."""

import zipfile
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from oddrows.api.detection import detect
from oddrows.api.outputs import Target
from oddrows.api.passages import documented
from oddrows.io.opening import paths_in
from oddrows.models.loading import load_from
from oddrows.models.model import Model
from oddrows.runtime.arguments import with_plain_options
from oddrows.runtime.messages import InputError, listed, notify
from oddrows.runtime.remote import Location
from oddrows.runtime.threads import using_jobs
from oddrows.tables.columns import Selection


@dataclass(frozen=True)
@documented
class Description:
    """What `describe` found. Its `str` is the Markdown that the command prints.

    Examples
    --------
    {table}
    >>> "- range: -999 to 60.01" in str(oddrows.describe(table)).splitlines()
    True
    """

    _facts: dict[str, Any] = field(repr=False)

    @documented
    def to_dict(self) -> dict[str, Any]:
        """Give the description as `--json` prints it.

        Returns
        -------
        dict
            It holds only JSON's types. A fact that a model does not hold has no key.

        Examples
        --------
        {table}
        >>> oddrows.describe(table).to_dict()["columns"][0]["role"]
        'measurement'
        """
        return deepcopy(self._facts)

    def __str__(self) -> str:
        from oddrows.report.description.text import description_text

        return description_text(self._facts)

    def _repr_markdown_(self) -> str:
        return str(self)


@with_plain_options
@documented
def describe(
    data: Any,
    *,
    columns: Selection = None,
    ignore: Selection = None,
    id: Selection = None,
    by: Selection = None,
    time: str | int | None = None,
    rules: Any = None,
    jobs: int | None = None,
    memory: int | str | None = None,
    work_dir: Target = None,
    scheduler: str | None = None,
    client: Any = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    sheet: str | int | None = None,
    sql: str | None = None,
    table: str | None = None,
    config: Target = None,
) -> Description:
    """Describe each column of a table or a model, and list the rules.

    The keywords mirror the options of `oddrows describe`, and apply only to a table.

    Parameters
    ----------
    data : Model, path, list of paths, array, data frame or Arrow stream
        A model, or a table as `detect` takes it.
    {roles}
    by : str, int or list, optional
        Learn the rules within each group that these columns give.
    time : str or int, optional
        The column that orders the rows, or "none" for no order. It is guessed by default.
    {rules, jobs, resources, reading, config}

    Returns
    -------
    Description
        Print it for Markdown, or call its `to_dict`.

    {raises}

    Examples
    --------
    {table, result}
    >>> oddrows.describe(result.model).to_dict()["method"]
    'auto'
    """
    options = {name: one for name, one in locals().items() if name not in ("data", "config")}
    from oddrows.report.description.facts import model_facts, table_facts

    if (model := _model_in(data)) is None:
        run = detect(data, **options).run
        with using_jobs(jobs):
            return Description(table_facts(run))
    # A file of options may give these for the other commands, so they are no error.
    names = "columns", "ignore", "id", "by", "time", "rules"
    if idle := [f"--{name}" for name in names if options[name] is not None]:
        notify(f"a model is described as it was saved, without {listed(idle)}")
    return Description(model_facts(model))


def _model_in(data: Any) -> Model | None:
    if isinstance(data, Model):
        return data
    paths = paths_in(data)
    if not any(map(_is_model, paths)):
        return None
    if len(paths) > 1:
        raise InputError("describe takes one model, or the files of one table")
    return load_from(paths[0])


def _is_model(path: Location) -> bool:
    """A model may have any name, and a workbook is a zip file too."""
    if path.suffix == ".oddrows":
        return True
    if not path.is_file():  # a pipe can be read only once
        return False
    try:
        with path.open("rb") as stream, zipfile.ZipFile(stream) as archive:
            return "model.json" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False

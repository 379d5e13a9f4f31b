"""What the docstrings of the functions and their results share."""

from oddrows.runtime.docstrings import sharing

_PASSAGES = {
    "data": """data : path, list of paths, array, data frame or Arrow stream
    The table. With `sql`, this is a SQLite file or a PostgreSQL address.""",
    "k": """k : int, optional
    The number of neighbours, 10 by default. Under "auto", it is the number of rows that are
    drawn in each round of the isolation measure.""",
    "seed": """seed : int, optional
    The seed for random draws, 0 by default.""",
    "param": """param : dict, optional
    Any other parameters of the method, as its estimator names them.""",
    "top": """top : int, optional
    Flag exactly this many rows, those with the highest scores.""",
    "threshold": """threshold : float, optional
    Flag the rows that score above this.""",
    "roles": """columns : str, int or list, optional
    Use only these columns, given by name or by position from 1.
ignore : str, int or list, optional
    Leave these columns out.
id : str or int, optional
    The column that identifies a row.""",
    "scale": """scale : {"robust", "range", "none"}, default "robust"
    How columns are scaled. The methods "auto" and "mooda" do their own scaling.""",
    "rules": """rules : path, dict or list of Rule, optional
    Declared rules: a TOML file, a dict of the same form, or the rules alone. A model keeps
    those that it was made with, and `check` adds these to them.""",
    "accept": """accept : path or table, optional
    Findings whose `keep` lines are known to be right, so that they flag no row.""",
    "outputs": """scores : path, optional
    Write every row's score here. The extension of an output names its format.
outliers, clean : path, optional
    Write the rows that are not clean, and all the others.
findings : path, optional
    Write a line for each finding.
fixed : path, optional
    Write the input with the sure repairs made.""",
    "apply": """apply : str or list of str, optional
    The kinds of finding whose suggestions are written too, such as "typo", or "all".""",
    "marked": """marked : path, optional
    Write a workbook with each suspect cell coloured and explained.""",
    "report": """report : path, optional
    Write a report: Markdown if its name ends in .md, JUnit if in .xml, and otherwise HTML.""",
    "jobs": """jobs : int, optional
    The number of threads. By default, all usable cores work.""",
    "resources": """memory : int or str, optional
    The budget, in bytes or as "2GB". A table that needs more is processed from disk. The
    default is 60% of the machine's memory.
work_dir : path, optional
    The folder for scratch files. The default is the system's temporary folder.
scheduler : str, optional
    The address of a Dask scheduler to run on.
client : distributed.Client, optional
    A Dask client to run on.""",
    "reading": """delimiter, decimal, encoding : str, optional
    A text file's field separator, decimal mark and encoding. They are detected by default.
header : bool, optional
    Whether the first line names the columns. This is detected by default.
skip_rows : int, default 0
    The number of lines to skip at the top of the file.
sheet : str or int, optional
    A workbook's sheet, by name or number.
sql : str, optional
    The query whose rows are read from the database.
table : str, optional
    The database's table to read, in place of a query.""",
    "config": """config : path, optional
    A TOML file of options. A keyword that is not None overrides it, but `columns`, `ignore` and
    `by` add to its lists.""",
    "raises": """Raises
------
InputError
    If the data or the options cannot be used.""",
    "table": """>>> import numpy as np, pyarrow as pa, oddrows
>>> prices = np.random.default_rng(0).normal(50, 5, 200).round(2)
>>> prices[7] = -999
>>> table = pa.table({"price": prices})""",
    "result": ">>> result = oddrows.detect(table)",
    "blobs": """>>> import numpy as np, oddrows
>>> rows = np.random.default_rng(0).normal(size=(100, 2))
>>> rows[60:] += 20""",
}

documented = sharing(_PASSAGES)

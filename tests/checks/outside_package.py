"""A check and a format as another package would write them, with public names alone."""

import numpy as np
import pyarrow as pa

import oddrows


class Shouting(oddrows.Check):
    name = "shouting"
    kinds = ("shout",)

    def __init__(self, column):
        self.column = column

    @classmethod
    def fit(cls, sample):
        return cls("note") if "note" in sample.schema else None

    def propose(self, batch):
        text = batch.text(self.column)
        rows = np.flatnonzero(np.array([word.endswith("!") for word in text.words])[text.codes])
        cells = [batch.cell(self.column, row) for row in rows]
        yield oddrows.Proposal(
            "shout",
            self.column,
            rows,
            odds=50.0,
            cause="a note shouts",
            expected=[cell.rstrip("!") for cell in cells],
            action=oddrows.Action.REPLACE,
            grounds=oddrows.Contrast(self.column, cells, ", which shouts"),
            claim=oddrows.Claim.FORM,
        )

    def review(self, table, own, empty):
        doubted = sum(len(proposal.rows) for proposal in own)
        return oddrows.Review(self, own if doubted < len(table) / 2 else [])

    def state(self):
        return {"column": self.column}

    @classmethod
    def restore(cls, state, schema):
        return cls(state.get("column", str))


def read_log(file):
    file.readline()
    while lines := file.readlines(2000):
        sizes, notes = zip(*(line.decode().split() for line in lines), strict=True)
        yield pa.record_batch({"x": list(map(float, sizes)), "note": notes})


LOG = oddrows.InputFormat("log", read_log, magic=b"LOG1\n", extensions=(".log1",))

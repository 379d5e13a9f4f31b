import pandas as pd

import oddrows


def test_a_load_that_has_lost_its_only_column_has_nothing_to_repair():
    table = pd.DataFrame({"note": [f"letter {row}" for row in range(50)]})
    result = oddrows.check(oddrows.detect(table).model, table.drop(columns="note"))
    assert (result.passed, len(result.scores)) == (False, 0)
    assert str(result.repairs) == "Replaced 0 cells, blanked 0 cells and dropped 0 rows."
    assert result.fixed().shape[1] == 0

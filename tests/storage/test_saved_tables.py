import pyarrow as pa

from ishspark.storage import saved_tables


def test_rows_are_looked_up_across_parts_and_their_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(saved_tables, "FILES_AT_ONCE", 2)
    parts = [range(3), range(0), range(3, 70_000), range(70_000, 70_002), range(70_002, 70_004)]
    for number, part in enumerate(parts):
        rows = pa.table(
            {"id": pa.array(part, "int64").cast("string"), "n": pa.array(part, "int64")}
        )
        saved_tables.write_part([rows], rows.schema, f"{tmp_path}/part-{number}.parquet")
    wanted = pa.array(["70003", "1", "69999", "none", "1", "70000", "3"])
    found = saved_tables.read_where(str(tmp_path), "id", wanted, ["n"])
    assert found.to_pydict() == {"n": [1, 3, 69_999, 70_000, 70_003]}

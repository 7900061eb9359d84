"""What a program can see of the package, as plain values."""

import inspect

import pyarrow.parquet as pq

import ishspark


def arguments(function):
    return [
        {"name": each.name, "kind": each.kind.name}
        | ({} if each.default is each.empty else {"default": repr(each.default)})
        for each in inspect.signature(function).parameters.values()
    ]


def documented():
    """The functions and methods that the manual names."""
    public = {name: getattr(ishspark, name) for name in ishspark.__all__}
    methods = {f"Workspace.{n}": m for n, m in vars(ishspark.Workspace).items() if n[0] != "_"}
    every = public | methods | {"Space.from_texts": ishspark.Space.from_texts}
    return {name: each for name, each in every.items() if inspect.isroutine(each)}


def columns(folder):
    """Each table of an output folder, with its columns and their types."""
    return {
        table.stem: {field.name: str(field.type) for field in pq.read_table(table).schema}
        for table in sorted(folder.glob("*.parquet"))
    }

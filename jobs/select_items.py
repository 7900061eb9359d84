"""`spark-submit jobs/select_items.py` takes the arguments of `ishspark select`.

A file named `select.py` would hide Python's own module from every job in this folder.
"""

from ishspark.cli import main

if __name__ == "__main__":
    main("select")

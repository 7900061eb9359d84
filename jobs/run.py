"""`spark-submit jobs/run.py` takes the arguments of `ishspark run`."""

from ishspark.cli import main

if __name__ == "__main__":
    main("run")

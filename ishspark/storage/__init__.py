"""Files and folders, written safely, on a disk or in an object store."""

"""Scripts that fit the models which ship with the package."""

"""One module or package for each source of data."""

"""What a model did on each row, and how uncertain its figures are. Both tasks fill one `RowResults`."""

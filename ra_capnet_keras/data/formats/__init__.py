"""A reader for each format of labelled data. `data.reading` chooses among them."""

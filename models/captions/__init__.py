"""Users' own pairs of a true and a false caption: reading their files, and scoring a model on them."""

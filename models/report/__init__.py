"""From runs to tables, figures and comparisons: as a page, as LaTeX and as Markdown."""

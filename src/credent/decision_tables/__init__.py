"""Decision tables, as LET rules.

`layout` knows one by its headings. `cells` takes the text of a cell apart, `column_types` finds the
type of each IF column, `stray_text` refuses text that was meant as a test, `entries` makes
conditions and values of the cells, and `reader` makes rules of the rows.
"""

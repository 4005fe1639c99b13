"""How much the reader takes. Each limit is far above real use, and is stated in the manual."""

MAX_LINE_LENGTH = 1_000_000

#: Levels of parentheses and NOT. A long row of ANDs or ORs is one level.
MAX_NESTING = 64

#: Arithmetic and relational operators in one comparison.
MAX_OPERATORS = 100

"""The rule language, to and from the model.

Text becomes `lines`, and lines become `entries`: facts and rules. The `lexer` cuts a rule into
keywords, sentences and notes, the `grammar` finds its structure, and `rules` builds the model.
A condition or a LET that is an expression has a lexer and a reader of its own, which depend on the
`declarations`.
"""

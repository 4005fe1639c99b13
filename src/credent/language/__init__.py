"""The rule language, to and from the model.

Text becomes `lines`, and lines become `entries`: facts and rules. The `lexer` cuts a rule into
keywords, sentences and notes, the `grammar` finds its structure, and `rules` builds the model.
"""

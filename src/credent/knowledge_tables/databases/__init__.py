"""Picks the tables of knowledge out of a database, and says what their keys refer to.

`privacy` passes over the tables about people by their names and headings, before a row is read.
`references` follows the keys among the others, `joins` words each table so that the reader knows
it, and `choice` keeps the rules and what they refer to.
"""

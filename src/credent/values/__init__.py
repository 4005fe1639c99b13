"""The one reading of what users type for a value: numbers, blanks and near misses."""

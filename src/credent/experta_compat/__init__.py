"""Facts, beliefs and rules as Python objects: Experta's own, or subclasses of them."""

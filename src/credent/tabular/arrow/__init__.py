"""Tables in PyArrow's format. These modules need the frames extra, so import them on first use."""

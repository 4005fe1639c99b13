"""Working memory, belief maintenance and the agenda. The core does no I/O."""

"""What `hugrun.qec` is made of."""

"""Users' arrays and arguments, as the C library takes them."""

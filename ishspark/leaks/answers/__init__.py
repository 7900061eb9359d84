"""Whether a source gives away the key."""

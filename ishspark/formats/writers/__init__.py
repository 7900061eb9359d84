"""Writers of item banks for delivery systems and reviewers. `exports` is the way in."""

"""What people have decided, and which of their decisions is in force."""

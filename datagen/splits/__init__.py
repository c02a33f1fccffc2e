"""Leave-out splits: choosing, making, checking and auditing them."""

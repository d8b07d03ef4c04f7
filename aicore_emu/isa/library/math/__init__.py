"""The math calls, each a formula for `elementwise`."""

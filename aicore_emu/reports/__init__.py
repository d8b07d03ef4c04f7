"""Reports. Each is first a JSON document; what is printed is drawn from that alone."""

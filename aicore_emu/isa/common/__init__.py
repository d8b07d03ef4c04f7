"""What the plans and loops of many instructions share."""

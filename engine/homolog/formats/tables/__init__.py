"""Tables that belong to no tool."""

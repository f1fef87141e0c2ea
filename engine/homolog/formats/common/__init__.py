"""What all readers and writers share: their options, what they find, and what they produce."""

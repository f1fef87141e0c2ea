"""Learn which points correspond between images."""

"""Placing keypoints on any number of images and videos, on all cores or a cluster, with a journal."""

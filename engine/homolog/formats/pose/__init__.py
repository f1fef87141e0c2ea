"""The files of pose estimation and annotation tools."""

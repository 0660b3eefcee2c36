"""Pipelines: their steps and draws, and the images and files that they take."""

"""`Loader` and `PipelineDataset`: from a dataset's samples to batches."""

"""From records to a batch folder: the pipeline, annotations and shards."""

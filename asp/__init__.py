"""The encodings: what an answer means, as Answer Set Programs."""

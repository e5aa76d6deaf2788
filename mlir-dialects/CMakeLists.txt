# One directory of TableGen files per dialect.

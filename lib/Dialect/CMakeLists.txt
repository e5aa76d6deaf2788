# One directory per dialect, holding IR/ and Transforms/.

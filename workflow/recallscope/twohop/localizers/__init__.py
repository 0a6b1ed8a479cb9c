"""Other localizers than the paper's: beside it in the study, and compared on real and on planted facts."""

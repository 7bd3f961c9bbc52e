"""Claims about [CS], the paper on series of sigmoidal functions."""

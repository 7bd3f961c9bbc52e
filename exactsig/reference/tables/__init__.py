"""Reference tables: writing them as JSON, NPZ or CSV, and reading them back."""

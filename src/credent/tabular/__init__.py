"""Tables as files and frames hold them: CSV, workbooks and Parquet."""

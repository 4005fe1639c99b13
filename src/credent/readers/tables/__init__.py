"""Knowledge and facts from CSV files and workbooks."""

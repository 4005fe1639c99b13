"""Resume: rebuilds an engine or an interview from its trail, after a restart."""

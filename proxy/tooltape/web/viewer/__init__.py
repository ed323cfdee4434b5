"""`tooltape view`: a page for each kind of file and folder. report/html draws them."""

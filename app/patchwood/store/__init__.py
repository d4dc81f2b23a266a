"""What Patchwood keeps: the catalogue in SQL, and blobs named by their content."""

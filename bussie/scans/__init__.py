"""From a file's bytes to a `Scan`: pictures, DICOM, the tissue region, despeckling."""

"""A reading or a finding as pictures, text, PDF and DICOM."""

"""The default model: find each lesion, outline it on a close-up, and judge it."""

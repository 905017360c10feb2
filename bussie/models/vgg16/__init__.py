"""VGG16 transfer learning on the median-filtered scan."""

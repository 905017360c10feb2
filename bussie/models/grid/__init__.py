"""Grid-based deep features: nine views through three pretrained networks."""

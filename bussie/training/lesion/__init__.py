"""Train the lesion model: finders, a refiner and a judge on frozen DINOv2 tokens."""

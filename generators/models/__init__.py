"""Model back ends that generate articles, titles, images and captions."""

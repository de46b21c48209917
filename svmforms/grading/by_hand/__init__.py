"""Mark answers that were worked out with pencil and paper."""

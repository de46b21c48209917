"""Other people's tools: notebooks to hand out, autograders and gradebooks."""

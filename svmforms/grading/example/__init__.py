"""The files that ``svmforms homework init`` starts from."""

"""The operators on class numbers: the loss, its plans, searches, alignment and classification."""

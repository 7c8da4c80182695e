"""Vocabularies, language models, the decoder, and transcripts."""

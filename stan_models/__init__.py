"""The Stan programs and samplers: arrays in, draws out."""

"""The compiled sampler, one module for each block of unknowns. For the fit process only.

A ranking says nothing of where its latent scores lie or how far they spread, so the poster's updates, one
score at a time, crawl. Here each ranking's shift and scale are taken out of the other updates, and its
scores move gap by gap. The posterior is the same.
"""

"""The method: label-free targets, the hypernetwork, clustering and the measures of all three."""

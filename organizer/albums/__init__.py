"""Plans the album tree, keeps the folders equal to the plan, and writes tags."""

"""Plans the album tree, takes in what the user did there, keeps the folders equal to the plan, and writes tags."""

"""What a claim means, as a small tree over the results' cells: its text form, its value and its plain words."""

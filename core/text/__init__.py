"""Reading English: figures, dates, periods, names and sentences."""

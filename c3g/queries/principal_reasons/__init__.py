"""What holds a refused row back: Shapley values against the people who were just accepted."""

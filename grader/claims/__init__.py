"""From a reader's formulas to what the report says: agreement, the decision, blame and corrections."""

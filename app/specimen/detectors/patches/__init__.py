"""The default detector, which looks at patches of the card at full resolution. Only training needs torch."""

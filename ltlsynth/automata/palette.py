"""The colours of accepting sets, labels and curves in every picture."""

PALETTE = ("#1f77b4", "#e07b00", "#2ca02c", "#9467bd", "#d62728", "#8c564b", "#e377c2", "#17becf")

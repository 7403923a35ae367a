"""Pages, plots and printed text, drawn from the workflows' results.

The plots are in `rulepeak.report.plots`, so that printing a figure does not load matplotlib.
"""

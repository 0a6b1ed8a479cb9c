"""The report page, and the tables as CSV, Markdown and LaTeX."""

REPORT_OUTPUTS = [*TWOHOP_OUTPUTS]

"""The report: one HTML file that needs no network."""

from designopt.report.page.writing import write_report

__all__ = ["write_report"]

"""Synthetic invoices, quotations, delivery notes and receipts."""

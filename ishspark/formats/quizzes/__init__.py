"""Readers for what delivery systems export: QTI, Moodle XML, GIFT and Aiken."""

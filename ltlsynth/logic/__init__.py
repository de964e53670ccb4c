"""LTL formulas: their tree, their reading from text, and their meaning."""

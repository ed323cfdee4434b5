"""An eval's folder and its report."""

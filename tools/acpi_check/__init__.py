"""`make acpi-check`. Python gathers the tables and reports; the C beside it runs them."""

"""The fits: selecting views, ridge regression, class-word tables, and the search of SAX-VSM."""

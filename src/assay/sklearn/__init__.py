"""Recipes and rule models as scikit-learn estimators."""

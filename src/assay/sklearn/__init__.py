"""Recipes and rule models as scikit-learn estimators."""

from assay.sklearn.classifier import RuleClassifier
from assay.sklearn.transformer import RecipeTransformer

__all__ = ["RecipeTransformer", "RuleClassifier"]

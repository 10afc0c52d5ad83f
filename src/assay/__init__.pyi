# The public names. Type checkers read this file, and `__init__.py` imports each name from it on first use.
from . import steps as steps
from .api.apply import apply as apply
from .api.associations import associations as associations
from .api.associations import itemsets as itemsets
from .api.convert import convert as convert
from .api.cube import Cube as Cube
from .api.cube import cube as cube
from .api.evaluate import evaluate as evaluate
from .api.experiment import experiment as experiment
from .api.explain import explain as explain
from .api.integrate import integrate as integrate
from .api.load import load as load
from .api.metrics import metrics as metrics
from .api.prepare import prepare as prepare
from .api.profile import profile as profile
from .api.project import project as project
from .api.rules import predict as predict
from .api.rules import rules as rules
from .api.sample import sample as sample
from .api.split import split as split
from .api.subgroups import subgroups as subgroups
from .core.errors import AssayError as AssayError
from .core.errors import AssayWarning as AssayWarning
from .core.errors import StrictError as StrictError
from .explorer.server import explore as explore
from .flow.run import run as run
from .recipe.fitted import Fitted as Fitted
from .recipe.recipe import Recipe as Recipe

__version__: str

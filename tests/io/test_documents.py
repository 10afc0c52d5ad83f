import pytest

import assay
from assay.evaluation.design import Design
from assay.flow.document import entries_of
from assay.integration.plan import Plan


@pytest.mark.parametrize("opened", [assay.Recipe.of, Plan.of, Design.of, entries_of])
@pytest.mark.parametrize(("version", "message"), [(2, "Upgrade assay"), (0, "whole number"), ("csv", "whole number")])
def test_every_kind_of_document_checks_its_format_alike(opened, version, message):
    with pytest.raises(assay.AssayError, match=message):
        opened({"format": version})

"""A lit test format. It is a module because lit pickles it for its workers."""

from pathlib import Path

import lit.formats


class NativeTargetTests(lit.formats.ShTest):
    """Only the tests that compile for the native target."""

    def getTestsForPath(self, suite, path_in_suite, lit_config, local_config):
        if b"-march=native" in Path(suite.getSourcePath(path_in_suite)).read_bytes():
            yield from super().getTestsForPath(suite, path_in_suite, lit_config, local_config)
